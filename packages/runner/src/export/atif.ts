import { hash } from 'node:crypto';
import {
  type AssistantMessage,
  isObject,
  type Message,
  modelName,
  parseArguments,
  type RequestedCall,
  type ToolMessage,
} from '@evalq/core';
import { type ExportedRun, type ExportedTrial, type ExportFormat, jsonLine } from './format.ts';
import { conversationOf, flatFields, toolDefinitions, usdOf } from './trial-fields.ts';
import { trialFileName } from './trial-file-name.ts';

type Files = Map<string, string | Buffer>;

/** A message with the results of the tools that it called. */
interface Step {
  message: Exclude<Message, ToolMessage>;
  results: ToolMessage[];
}

const SOURCES = { system: 'system', user: 'user', assistant: 'agent' };

/** Harbor's Agent Trajectory Interchange Format: a file for each trial, with its images in `images/`. */
export const atif: ExportFormat = {
  entries: /^(images(\/[0-9a-f]{32}\.\w+)?|[\w-]+-[0-9a-f]{8}-\d+\.json)$/,
  needsText: true,
  files(trial, run) {
    const files: Files = new Map();
    const steps = groupSteps(conversationOf(trial)).map((step, index) => atifStep(step, index + 1, files));
    if (steps.length > 0)
      files.set(`${trialFileName(trial.record)}.json`, jsonLine(trajectory(trial, run, steps)));
    return files;
  },
};

function trajectory(trial: ExportedTrial, { manifest }: ExportedRun, steps: object[]) {
  const { record, target, figures, testCase, evidence } = trial;
  const name = `${record.run_id}/${record.key}/${record.target}/${record.n}`;
  return {
    schema_version: 'ATIF-v1.7',
    session_id: name,
    agent: {
      name: target.name,
      version: (target.kind !== 'agent' && manifest.evalq_version) || 'unknown',
      model_name: target.model && modelName(target.model),
      tool_definitions: toolDefinitions(trial),
    },
    notes: evidence?.truncated && 'Not whole: text was left out when this trial was stored.',
    steps,
    final_metrics: {
      total_prompt_tokens: record.input_tokens,
      total_completion_tokens: record.output_tokens,
      total_cost_usd: figures.cost_usd ?? undefined,
      total_steps: steps.length,
    },
    extra: { ...flatFields(trial), labels: manifest.labels, row: testCase.row, checks: figures.checks },
  };
}

function groupSteps(messages: readonly Message[]): Step[] {
  const steps: Step[] = [];
  for (const message of messages) {
    if (message.role !== 'tool') steps.push({ message, results: [] });
    else (steps.findLast((step) => hasCall(step, message)) ?? steps.at(-1))?.results.push(message);
  }
  return steps;
}

function hasCall({ message }: Step, { call_id }: ToolMessage): boolean {
  return message.role === 'assistant' && message.calls.some(({ id }) => id === call_id);
}

function atifStep(step: Step, step_id: number, files: Files) {
  const { message } = step;
  const results = step.results.map((result) => ({
    source_call_id: hasCall(step, result) ? result.call_id : undefined,
    content: contentOf(result, files),
    extra: {
      is_error: result.is_error,
      exit_code: result.exit_code,
      denied: result.denied,
      duration_ms: result.duration_ms,
    },
  }));
  return {
    step_id,
    timestamp: message.at === undefined ? undefined : new Date(message.at).toISOString(),
    source: SOURCES[message.role],
    message: contentOf(message, files),
    ...(message.role === 'assistant' && agentFields(message)),
    observation: results.length > 0 ? { results } : undefined,
    is_copied_context: message.given,
  };
}

function agentFields({ model, reasoning, calls, usage }: AssistantMessage) {
  return {
    model_name: model,
    reasoning_content: reasoning,
    tool_calls: calls.length > 0 ? calls.map(toolCall) : undefined,
    metrics: usage && {
      prompt_tokens: usage.input_tokens,
      completion_tokens: usage.output_tokens,
      cached_tokens: usage.cached_tokens,
      cost_usd: usdOf(usage.cost),
      extra: usage.reasoning_tokens ? { reasoning_tokens: usage.reasoning_tokens } : undefined,
    },
  };
}

/** ATIF's arguments must be an object. The text is kept too where it is none, or has a number that parsing rounds. */
function toolCall({ id, name, arguments: json }: RequestedCall) {
  const parsed = parseArguments(json);
  return {
    tool_call_id: id,
    function_name: name,
    arguments: isObject(parsed) ? parsed : {},
    extra: isObject(parsed) && !/\d{16}/.test(json) ? undefined : { raw_arguments: json },
  };
}

function contentOf({ text, images = [] }: Message, files: Files) {
  if (images.length === 0) return text;
  const parts = images.map(({ media_type, data }) => {
    const extension = /^image\/(png|jpeg|gif|webp)$/.exec(media_type)?.[1];
    if (!extension) return { type: 'text', text: `[an image of type ${media_type}, which ATIF cannot hold]` };
    const path = `images/${hash('sha256', data).slice(0, 32)}.${extension}`;
    files.set(path, Buffer.from(data, 'base64'));
    return { type: 'image', source: { media_type, path } };
  });
  return [{ type: 'text', text }, ...parts];
}
