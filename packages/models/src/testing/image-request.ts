import { pngImage } from '@evalq/scripted/testing/png';

export const LAMP = pngImage(2, 2);
export const SCREEN = pngImage(3, 3);

/** An image with the prompt, and one in the first of two tool results. */
export const imageRequest = (attached = LAMP, returned = SCREEN) => ({
  maxOutputTokens: 100,
  tools: [{ name: 'look', description: 'Looks.', parameters: { type: 'object' } }],
  messages: [
    { role: 'user', text: 'Is it on?', images: [attached] },
    { role: 'assistant', text: '', calls: ['a', 'b'].map((id) => ({ id, name: 'look', arguments: '{}' })) },
    { role: 'tool', call_id: 'a', name: 'look', text: '', images: [returned] },
    { role: 'tool', call_id: 'b', name: 'look', text: 'dark' },
  ],
});
