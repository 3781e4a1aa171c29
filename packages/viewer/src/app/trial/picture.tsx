import type { Image } from '@evalq/core';
import { IMAGE_TYPES } from '@evalq/core/images';
import { useState } from 'preact/hooks';

/** Only the types that cannot hold a script are drawn. A click shows the full size. */
export function Picture({ media_type, data }: Image) {
  const [isLarge, setLarge] = useState(false);
  if (!data || !IMAGE_TYPES.includes(media_type))
    return <p class="muted">[An image of type {media_type} is not shown here. Get it with evalq export.]</p>;
  return (
    <button type="button" class="picture" aria-pressed={isLarge} onClick={() => setLarge(!isLarge)}>
      <img src={`data:${media_type};base64,${data}`} alt={media_type} />
    </button>
  );
}
