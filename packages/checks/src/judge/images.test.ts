import { expect, test } from 'vitest';
import { grade, scriptedJudge } from '../testing/grading.ts';

const image = (index) => ({ media_type: 'image/png', data: btoa(`image ${index}`) });

async function judged(screenshots, options = {}, evidence = {}) {
  const results = Array.from({ length: screenshots }, (_, index) => ({
    role: 'tool',
    call: { name: 'look', args: {} },
    result: '',
    images: [image(index + 1)],
  }));
  const transcript = [{ role: 'user', text: 'Is it on?', images: [image(0)] }, ...results];
  const judge = scriptedJudge(1);
  const { checks } = await grade(
    { judge: { rubric: 'True.', ...options } },
    { transcript, ...evidence },
    { judge },
  );
  return { ...judge.requests[0].messages[0], detail: checks[0].detail };
}

test('the judge gets the images, and is told where each belongs', async () => {
  const { text, images } = await judged(1);
  expect(images).toEqual([image(0), image(1)]);
  expect(text).toMatch(
    /<\/user-\w+>\s+<image-\w+>\nimage 1\n.*<\/tool-result-\w+>\s+<image-\w+>\nimage 2\n/s,
  );
});

test("of too many it gets the task's and the latest, and the result says so", async () => {
  const { images, detail } = await judged(25);
  expect([images.length, images[0], images[1], images.at(-1)]).toEqual([20, image(0), image(7), image(25)]);
  expect(detail).toContain('too long for the judge');
});

test.each([
  [{ images: false }, false, undefined],
  [{}, true, undefined],
  [{ images: true }, true, 2],
])('with %j, and an agent: %s, it gets %s', async (options, byAgent, count) => {
  expect((await judged(1, options, { byAgent })).images?.length).toBe(count);
});
