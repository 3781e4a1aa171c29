import { installPromptfoo } from '../test/support/peers/promptfoo.ts';

/** Gives the function that runs promptfoo on `suites/rows.csv`. */
export function promptfooFor(scene, provider) {
  const promptfoo = installPromptfoo();
  scene.write('promptfooconfig.yaml', {
    prompts: ['Say ok {{n}}'],
    providers: [
      { id: 'openai:chat:m', config: { apiBaseUrl: provider.baseUrl('openai-chat'), apiKey: 'none' } },
    ],
    defaultTest: { assert: [{ type: 'contains', value: 'ok' }] },
    tests: 'file://suites/rows.csv',
  });
  return () => promptfoo(scene, ['--max-concurrency', '32']);
}
