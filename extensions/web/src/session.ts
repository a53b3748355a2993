/** The host's few HTTP calls: pairing, and what belongs to this device. */

export interface Session {
  id: string;
  name: string;
  pushKey: string;
  hasPush: boolean;
  /** A sentence that says which environment a turn from here runs with. */
  environment: string;
}

export class NotPaired extends Error {}

export async function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(20_000),
  }).catch(() => undefined);
  if (response?.ok) return (await response.json()) as Reply;
  if (response?.status === 401) throw new NotPaired("This device is not paired.");
  throw new Error(response && response.status < 500 ? await response.text() : "The host cannot be reached.");
}
