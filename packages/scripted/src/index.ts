export type { Bill } from './billing-tracker.ts';
export type { Api, Script, ScriptedCall, ScriptedReply, ScriptedRequest } from './script.ts';
export { type ScriptedOptions, type ScriptedServer, startScripted } from './start-scripted.ts';
export { starterScript } from './starter-script.ts';
