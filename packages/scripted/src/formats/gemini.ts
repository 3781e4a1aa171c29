import { z } from 'zod';
import type { ScriptedMessage } from '../script.ts';
import {
  type Answer,
  argsObject,
  assistant,
  dataEvent,
  type Format,
  InvalidRequest,
  pieces,
  textOf,
} from './format.ts';
import { stateFor } from './reasoning-state.ts';

const part = z.object({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  thoughtSignature: z.string().optional(),
  functionCall: z.object({ name: z.string(), args: z.looseObject({}).default({}) }).optional(),
  functionResponse: z.object({ name: z.string(), response: z.looseObject({}) }).optional(),
});

const turn = z.object({ role: z.enum(['user', 'model']).default('user'), parts: z.array(part).min(1) });
type Turn = z.infer<typeof turn>;

const requestSchema = z.object({
  contents: z.array(turn).min(1),
  systemInstruction: z.object({ parts: z.array(part) }).optional(),
  tools: z
    .array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) }))
    .optional(),
  generationConfig: z.object({ maxOutputTokens: z.int().positive().optional() }).optional(),
});

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
};

/** What the API accepts on calls that no model made. */
const STAND_IN_SIGNATURES = ['skip_thought_signature_validator', 'context_engineering_is_the_way_to_go'];

/** Only the calls since the last user text are checked, and of parallel calls only the first. */
function requireSignatures(contents: Turn[]): void {
  const asked = contents.findLastIndex(({ role, parts }) => role === 'user' && textOf(parts) !== '');
  for (const { parts } of contents.slice(asked + 1)) {
    const { functionCall, thoughtSignature = '' } = parts.find((sent) => sent.functionCall) ?? {};
    if (functionCall && ![stateFor(functionCall.name), ...STAND_IN_SIGNATURES].includes(thoughtSignature)) {
      throw new InvalidRequest(
        `The thoughtSignature that came with ${functionCall.name} must be sent back unchanged.`,
      );
    }
  }
}

/** A result is an object here; one that only wraps a text is read as that text, as in the other APIs. */
function resultText(response: Record<string, unknown>): string {
  const [only, ...others] = Object.values(response);
  return typeof only === 'string' && others.length === 0 ? only : JSON.stringify(response);
}

// Calls have no ids here: a result answers a call of the same name.
function readTurn({ role, parts }: Turn): ScriptedMessage[] {
  const text = textOf(parts.filter((sent) => !sent.thought));
  if (role === 'model') {
    const calls = parts.flatMap((sent) => sent.functionCall ?? []);
    return [
      assistant(
        text,
        calls.map(({ name, args }) => ({ id: name, name, args })),
      ),
    ];
  }
  const results = parts
    .flatMap((sent) => sent.functionResponse ?? [])
    .map(
      ({ name, response }): ScriptedMessage => ({ role: 'tool', text: resultText(response), callId: name }),
    );
  return results.length > 0 && text === '' ? results : [...results, { role: 'user', text }];
}

const thoughtParts = ({ reasoning = '' }: Answer) =>
  pieces(reasoning).map((text) => ({ text, thought: true }));

const callParts = ({ calls, reasons }: Answer) =>
  calls.map(({ name, args }, position) => ({
    functionCall: { name, args: argsObject(args) },
    thoughtSignature: reasons && position === 0 ? stateFor(name) : undefined,
  }));

const chunk = ({ request, model }: Answer, parts: object[], finishReason?: string) => ({
  candidates: [
    { content: { role: 'model', parts: parts.length > 0 ? parts : [{ text: '' }] }, finishReason, index: 0 },
  ],
  modelVersion: model,
  responseId: `scripted-${request.index}`,
});

function lastChunk(answer: Answer, parts: object[]) {
  const { finish, tokens } = answer;
  return {
    ...chunk(
      answer,
      parts,
      finish ? { length: 'MAX_TOKENS', filter: 'SAFETY', abort: 'OTHER' }[finish] : 'STOP',
    ),
    // The API leaves out counts that are zero.
    usageMetadata: tokens && {
      promptTokenCount: tokens.input,
      cachedContentTokenCount: tokens.cached || undefined,
      candidatesTokenCount: tokens.output - tokens.reasoning || undefined,
      thoughtsTokenCount: tokens.reasoning || undefined,
      totalTokenCount: tokens.input + tokens.output,
    },
  };
}

export const gemini: Format = {
  api: 'gemini',
  path: /^\/v1(beta)?\/models\/[^:]+:(generateContent|streamGenerateContent)$/,
  basePath: '',
  reportsCacheWrites: false,
  key: (headers, url) =>
    headers['x-goog-api-key']?.toString() ?? new URLSearchParams(url.split('?')[1]).get('key') ?? undefined,

  error: (status, message, code) => ({
    error: { code: status, message, status: code ?? STATUS_NAMES[status] ?? 'INTERNAL' },
  }),

  read(body, { url, reasons }) {
    const request = requestSchema.parse(body);
    const stream = url.includes(':streamGenerateContent');
    if (stream && !/[?&]alt=sse(&|$)/.test(url)) {
      throw new InvalidRequest('The scripted provider streams only with ?alt=sse.');
    }
    if (reasons) requireSignatures(request.contents);
    return {
      model: decodeURIComponent(url.match(/\/models\/([^:]+):/)?.[1] ?? ''),
      system: textOf(request.systemInstruction?.parts),
      messages: request.contents.flatMap(readTurn),
      tools: (request.tools ?? []).flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
      maxOutputTokens: request.generationConfig?.maxOutputTokens,
      stream,
    };
  },

  reply: (answer) =>
    lastChunk(answer, [
      ...thoughtParts(answer),
      ...(answer.text ? [{ text: answer.text }] : []),
      ...callParts(answer),
    ]),

  events: (answer) =>
    [
      ...thoughtParts(answer).map((part) => chunk(answer, [part])),
      ...pieces(answer.text).map((text) => chunk(answer, [{ text }])),
      lastChunk(answer, callParts(answer)),
    ].map(dataEvent),
};
