import { viewOf } from '@evalq/checks';
import { expect, test } from 'vitest';
import { EvidenceRecorder } from '../candidates/evidence-recorder.ts';
import { TrialProgress } from '../progress.ts';
import { agentTarget, play, scriptedModel } from '../testing/trials.ts';

const writing = (record) =>
  agentTarget(['sh', '-c', 'printf %s "$0" > "$EVALQ_RECORD"', JSON.stringify(record)]);
const judged = { checks: [{ judge: { rubric: 'Faithful.' } }, { not_contains: 'found' }] };
const run = { judge: { provider: 'scripted', model: 'j' } };
const call = { name: 'search', args: {} };
const said = [
  { role: 'tool', content: 'found it' },
  { role: 'assistant', content: 'A' },
];

test.each([
  [{ tool_calls: [{ ...call, result: 'found it' }] }, 'tool-result', undefined],
  [{ tool_calls: [call], transcript: said }, 'tool-result', undefined],
  [{ tool_calls: [call, call], transcript: said }, 'context', ['found it']],
  [{ context: ['found it'] }, 'context', ['found it']],
])(
  'what an agent retrieved reaches the judge, and is no part of its answer: %j',
  async (record, section, context) => {
    const judge = scriptedModel('{"score": 1}');
    const result = await play(judged, { target: writing({ final: 'A', ...record }), judge, run });
    expect(result).toMatchObject({ status: 'pass', final: 'A' });
    expect(judge.requests[0].messages[0].text).toMatch(new RegExp(`<${section}-\\w+>\nfound it\n`));
    expect(viewOf(result.evidence).context).toEqual(context);
  },
);

test('an agent has its secret, and neither the judge nor anything stored does', async () => {
  const secret = 'tok-5d1e9b7a3c2f';
  const script =
    'echo "$TOKEN" > text; printf "\\0%s" "$TOKEN" > binary; echo "done $(printf %s $TOKEN | cut -c1-3) $TOKEN $OTHER."';
  const judge = scriptedModel('{"score": 1}');
  const result = await play(
    { ...judged, artifacts: ['*'] },
    {
      target: agentTarget(script, { agent: { secrets: ['TOKEN'] } }),
      secrets: new Map([
        ['TOKEN', secret],
        ['OTHER', 'not-asked-for'],
      ]),
      judge,
      run: { ...run, snapshot: true },
    },
  );
  expect(result).toMatchObject({
    final: 'done tok [key] .',
    snapshot: undefined,
    snapshot_problem: 'the workspace holds a secret',
  });
  const { diff, artifacts } = result.evidence;
  expect(diff.patch).toContain('+[key]');
  expect(diff.patch).not.toContain('binary');
  expect(artifacts).toMatchObject({ files: [{ path: 'text' }], omitted: [{ path: 'binary' }] });
  expect(JSON.stringify([result, judge.requests])).not.toContain(secret);
});

test("another model's reply does not say whether the answer was cut short", async () => {
  const recorder = new EvidenceRecorder({ services: { progress: new TrialProgress() } }, 1000);
  const reply = (cutShort) => scriptedModel({ text: 'x', cutShort }).complete({});
  recorder.addReply(await reply(undefined));
  recorder.addReply(await reply('output_limit'), true);
  expect(recorder.cutShort).toBeUndefined();
});
