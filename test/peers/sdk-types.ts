// `npm run peer -- sdk-types <directory>`: TypeScript checks requests with images against the providers' own types.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { requestBody } from '../../packages/models/src/request-body.ts';
import { imageRequest } from '../../packages/models/src/testing/image-request.ts';
import { ROOT } from '../support/scene.ts';

const [directory] = process.argv.slice(2);
assert.ok(directory, 'Name a directory, after `npm install openai @anthropic-ai/sdk @google/genai` there.');

const IMPORTS = `import type Anthropic from '@anthropic-ai/sdk';
import type { Content } from '@google/genai';
import type OpenAI from 'openai';`;

const GEMINI = '{ contents: Content[]; tools: unknown; generationConfig: unknown }';

/** The last of each is a field that the type must object to, once it is misspelt. */
const REQUESTS = [
  ['openai-chat', 'm', 'OpenAI.Chat.ChatCompletionCreateParamsNonStreaming', 'url'],
  ['openai-responses', 'm', 'OpenAI.Responses.ResponseCreateParamsNonStreaming', 'detail'],
  ['anthropic', 'm', "Omit<Anthropic.MessageCreateParamsNonStreaming, 'max_tokens'>", 'media_type'],
  ['gemini', 'gemini-3-pro', GEMINI, 'mimeType'],
  ['gemini', 'gemini-2.5-pro', GEMINI, 'inlineData'],
];

const lines = REQUESTS.flatMap(([api, model, type, field], index) => {
  const json = JSON.stringify(requestBody(imageRequest(), { provider: 'p', model }, api));
  return [
    `export const right${index}: ${type} = ${json};`,
    '// @ts-expect-error',
    `export const wrong${index}: ${type} = ${json.replaceAll(`"${field}":`, '"misspelt":')};`,
  ];
});
writeFileSync(resolve(directory, 'requests.mts'), [IMPORTS, ...lines].join('\n'));

const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
const tsc = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'requests.mts'], {
  cwd: directory,
  stdio: 'inherit',
});
assert.equal(tsc.status, 0);
console.log(`${REQUESTS.length} requests fit their SDK's types, and none does with a misspelt field.`);
