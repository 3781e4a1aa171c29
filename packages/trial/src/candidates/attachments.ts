import type { Image } from '@evalq/core';
import type { CandidateContext } from './context.ts';

/** For the user's first turn. Undefined where the case has none. */
export async function readAttachments({
  case: { attachments },
  readBlob,
}: CandidateContext): Promise<Image[] | undefined> {
  const images = attachments?.map(async ({ blob, media_type }) => ({
    media_type,
    data: (await readBlob(blob)).toString('base64'),
  }));
  return images && Promise.all(images);
}
