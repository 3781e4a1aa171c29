import type { ScriptedImage } from './script.ts';

type Size = Pick<ScriptedImage, 'width' | 'height'>;

/** What the real model of that name bills for an image. Any other is billed as gpt-4o is. */
export function imageTokens(model: string, image: Size): number {
  const { width, height } = image;
  if (model.startsWith('gpt-4o-mini')) return 2833 + 5667 * tiles(image);
  if (model.startsWith('gpt-4.1-nano')) return Math.ceil(2.46 * Math.min(1536, grid(image, 32)));
  if (/^gpt-(5\.[6-9]|6)/.test(model)) return Math.ceil(1.2 * grid(image, 32));
  if (model.startsWith('claude')) return 3 + Math.min(4784, grid(image, 28));
  if (model.startsWith('gemini-2')) {
    const crop = Math.max(1, Math.floor(Math.min(width, height) / 1.5));
    return 258 * (Math.max(width, height) <= 384 ? 1 : grid(image, crop));
  }
  if (model.startsWith('gemini')) return 1120;
  if (/qwen.*vl/i.test(model)) return 2 + Math.min(16_384, grid(image, 28));
  return 85 + 170 * tiles(image);
}

function grid({ width, height }: Size, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

function tiles({ width, height }: Size): number {
  const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
  const scaled = (side: number) => Math.max(1, Math.floor(side * scale));
  return grid({ width: scaled(width), height: scaled(height) }, 512);
}
