export { type ScriptedOptions, startScripted } from './start-scripted.ts';
export { starterScript } from './starter-script.ts';
