import { expect } from 'vitest';
import { chatSuite, test } from '../../../../test/support/index.ts';
import { useBrowser } from '../testing/browser.ts';

const open = useBrowser();

// The page's script is the source text of functions, so it must survive whatever the bundler does to them.
test('the pages that the built command writes work, and a redacted one holds no text', async ({ scene }) => {
  const answer = 'EVAL-7Q2 </script><script>alert(1)</script> ]]> | ```';
  await scene.scripted(({ prompt }) => (prompt.endsWith('1') ? 'ok' : answer));
  scene.write('suites/chat.yaml', chatSuite(2));
  const trialOn = async (...flags) => {
    const { code, stderr } = await scene.evalq(
      'run',
      '--model',
      'scripted/m',
      '--html',
      'page.html',
      ...flags,
    );
    expect(code, stderr).toBe(1);
    const page = await open(scene.read('page.html'));
    await page.getByRole('radio', { name: 'Failed' }).check();
    await page.locator('.cell').press('Enter');
    expect(await page.locator('#dialog-title').textContent()).toBe('chat/c2 (scripted/m)');
    return page.locator('.turn pre').allTextContents();
  };

  expect(await trialOn()).toEqual(['say ok 2', answer]);
  expect(await trialOn('--redact')).toEqual([]);
  expect(scene.read('page.html')).not.toMatch(/EVAL-7Q2|say ok/);

  await scene.evalq('history', '--html', 'history.html');
  const history = await open(scene.read('history.html'));
  expect(await history.locator('.chart .dot').count()).toBe(4);
});
