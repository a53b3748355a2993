import { post, type Session } from "./session";

export const canPush = (): boolean => "serviceWorker" in navigator && "PushManager" in window;

/** Must be called from a tap, since browsers ask for the permission only then. */
export async function turnPushOn({ pushKey }: Session): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("The browser does not allow notifications from this site. Change that in its settings.");
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that was made for another key cannot be replaced in place.
  await (await pushManager.getSubscription())?.unsubscribe();
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: pushKey });
  await post("/push", { subscription });
}

export async function turnPushOff(): Promise<void> {
  await post("/push", { subscription: null });
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe();
}
