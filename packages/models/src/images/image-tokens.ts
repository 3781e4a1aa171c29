import type { Image } from '@evalq/core';
import { IMAGE_LIMITS, IMAGE_TYPES, type ImageInfo, measureImage } from '@evalq/core/images';
import type { Json } from '../json.ts';
import { imagesHeldBy } from './inline-images.ts';

type Rule = (image: ImageInfo) => number;

const cells = ({ width, height }: ImageInfo, side: number) =>
  Math.ceil(width / side) * Math.ceil(height / side);

/** The most tiles of 512 pixels that OpenAI cuts, once it has scaled an image to 2,048 x 768. */
const MOST_TILES = 8;

const gpt4oMini: Rule = () => 2833 + 5667 * MOST_TILES;

/** By tiles, or by patches at gpt-4.1-nano's multiplier, which is the highest. The newest models do not downscale. */
const openai: Rule = (image) => Math.max(85 + 170 * MOST_TILES, Math.ceil(2.46 * cells(image, 32)));

/** Claude scales an image down to 4,784 tokens, and the block adds a few. */
const claude: Rule = () => 4800;

/** Tiles of 258 tokens, whose side follows the image's shorter one. The highest fixed resolution takes 2,304. */
const gemini: Rule = (image) => {
  const side = Math.min(768, Math.floor(Math.min(image.width, image.height) / 1.5) || 1);
  return Math.max(2304, 258 * (cells(image, side) + 1));
};

/** The id may be an alias of any model above, or name an open one that takes a token for every 16 x 16 pixels. */
const unknown: Rule = (image) =>
  Math.max(...[gpt4oMini, openai, claude, gemini].map((rule) => rule(image)), cells(image, 16));

const RULES: [RegExp, Rule][] = [
  [/4o-?mini/i, gpt4oMini],
  [/(^|\/)(gpt-\d|o\d(-|$))/, openai],
  [/(^|[/.])claude-/, claude],
  [/(^|\/)gemini-/, gemini],
];

/** The most input tokens that the model with this id is billed for an image. */
export function maxImageTokens(image: ImageInfo, model: string): number {
  const known = RULES.find(([id]) => id.test(model))?.[1];
  // A GIF's frames may be larger than its header says.
  return (image.media_type === 'image/gif' ? unknown : (known ?? unknown))(image);
}

const { sidePixels } = IMAGE_LIMITS;
const UNMEASURED = { media_type: '', width: sidePixels, height: sidePixels };

/**
 * What a body's images add to its size in bytes, to give a bound on its tokens. Anything that looks like an image
 * adds an image's tokens. Its data stops counting as text only if it is among `shown` and really is an image.
 */
export function imageAdjustment(body: Json, shown: readonly Image[], model: string): number {
  let tokens = 0;
  const unvisited: object[] = [body];
  for (let holder = unvisited.pop(); holder; holder = unvisited.pop()) {
    for (const { data } of imagesHeldBy(holder))
      tokens += maxImageTokens(measureImage(Buffer.from(data, 'base64')) ?? UNMEASURED, model);
    for (const value of Object.values(holder)) if (typeof value === 'object' && value) unvisited.push(value);
  }
  return shown.filter(isWellFormed).reduce((rest, { data }) => rest - data.length, tokens);
}

function isWellFormed({ media_type, data }: Image): boolean {
  const bytes = Buffer.from(data, 'base64');
  return IMAGE_TYPES.includes(media_type) && bytes.toString('base64') === data && !!measureImage(bytes);
}
