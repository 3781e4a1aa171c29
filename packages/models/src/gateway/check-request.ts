import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { type Api, clip, type ErrorSource, isObject } from '@evalq/core';
import { FORMATS, GATEWAY_FORMATS } from '../apis/formats.ts';
import type { Route } from '../apis/gateway-format.ts';
import { bareModel } from '../apis/gemini/client.ts';
import { present } from '../apis/shared.ts';
import { type Json, parseJson, string } from '../json.ts';
import { normalised, unboundedParams } from '../request-body.ts';

/** The gateway's own refusal of a request. Nothing was sent. */
export class RequestDenied extends Error {
  override name = 'RequestDenied';

  constructor(
    readonly status: number,
    message: string,
    readonly source: ErrorSource = 'candidate',
  ) {
    super(message);
  }
}

export interface GatewayPolicy {
  api: Api;
  model: string;
  capped: boolean;
  maxOutputTokens: number;
}

export interface CheckedRequest {
  agentBody: Json;
  /** What is sent is written from this, never from the agent's bytes, which another parser might read otherwise. */
  body: Json;
  limit: number;
  stream: boolean;
}

export function checkToken({ headers }: IncomingMessage, url: URL, token: string): void {
  const expected = Buffer.from(token);
  const offered = [
    string(headers.authorization).replace(/^Bearer\s+/i, ''),
    headers['x-api-key'],
    headers['x-goog-api-key'],
    url.searchParams.get('key'),
  ].map((value) => Buffer.from(string(value)));
  if (!offered.some((bytes) => bytes.length === expected.length && timingSafeEqual(bytes, expected)))
    throw new RequestDenied(
      401,
      "this is not the trial's token. Use the key variable, or {{token}}, as the API key.",
    );
}

/** Checks a generation request against the trial's policy, and gives what to send on. */
export function checkRequest(
  text: string,
  headers: IncomingHttpHeaders,
  route: Route & { action: 'generate' },
  policy: GatewayPolicy,
): CheckedRequest {
  const { api, model, capped, maxOutputTokens } = policy;
  const format = GATEWAY_FORMATS[api];
  const parsed = parseJson(text);
  if (!isObject(parsed))
    throw new RequestDenied(400, 'the request body must be an uncompressed JSON object.');
  const agentBody = normalised(api, parsed);

  const asked = route.model ?? agentBody.model ?? model;
  if (asked !== model && route.model !== bareModel(model)) {
    const problem = `this trial may use only the model "${model}", not ${clip(JSON.stringify(asked), 100)}`;
    throw new RequestDenied(403, `${problem}. Pass {{model}} to the agent.`);
  }
  const [fallback] = present(agentBody, ['models', 'fallbacks']);
  if (fallback)
    throw new RequestDenied(403, `this trial may use only the model "${model}". Leave out ${fallback}.`);
  const disguised = Object.keys(agentBody).find((field) => isDisguised(field, agentBody[field], api));
  if (disguised) throw new RequestDenied(400, `write the field ${clip(disguised, 100)} in lower case.`);
  const unbounded = capped
    ? [...new Set([...FORMATS[api].unbounded(agentBody), ...(format.unboundedHeaders?.(headers) ?? [])])]
    : [];
  if (unbounded.length > 0) {
    const problem = `--max-cost cannot bound ${clip(unbounded.join(', '), 500)}`;
    throw new RequestDenied(400, `${problem}. Switch it off in the agent, or run without a cap.`, 'setup');
  }

  // Servers read 0 and -1 as "no limit", so only a positive whole number can lower ours.
  const limits = format
    .askedLimits(agentBody)
    .map(Number)
    .filter((limit) => Number.isInteger(limit) && limit > 0);
  const limit = Math.min(maxOutputTokens, ...limits);
  const stream = route.stream ?? agentBody.stream === true;
  return { agentBody, body: format.prepare(agentBody, { model, limit, stream }), limit, stream };
}

/** Servers written in Go match field names in any letter case, so `MODEL` would get past the checks above. */
function isDisguised(field: string, value: unknown, api: Api): boolean {
  const folded = field.toUpperCase().toLowerCase();
  return folded !== field && unboundedParams(api, { [folded]: value }).length > 0 && api !== 'gemini';
}
