import type { Block } from "../protocol";

const MAX_IMAGE_MB = 5;
/** The formats that the models take. */
export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** The models see no more than this, and a camera gives several times as much. */
const MAX_PHOTO_PX = 2048;
const SMALL_PHOTO_BYTES = 2 ** 19;

export function whyNotAttached({ name, type, size }: File): string | undefined {
  if (!IMAGE_TYPES.includes(type)) return `${name} was not attached: only PNG, JPEG, GIF and WebP images can be.`;
  return size > MAX_IMAGE_MB * 2 ** 20 ? `${name} is over ${MAX_IMAGE_MB} MB, and was not attached.` : undefined;
}

export function imageBlock(file: File): Promise<Block> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ type: "image", mimeType: file.type, data: (reader.result as string).replace(/^[^,]*,/, "") });
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

/** A large photo as a smaller JPEG. Whatever the browser cannot decode stays as it is. */
export async function shrink(file: File): Promise<File> {
  if (file.size <= SMALL_PHOTO_BYTES && IMAGE_TYPES.includes(file.type)) return file;
  const image = await createImageBitmap(file).catch(() => undefined);
  if (!image) return file;
  const scale = Math.min(1, MAX_PHOTO_PX / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext("2d")!;
  // JPEG would make what is transparent black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const type = "image/jpeg";
  return new File([await canvas.convertToBlob({ type, quality: 0.85 })], file.name, { type });
}
