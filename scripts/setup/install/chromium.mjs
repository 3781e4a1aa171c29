import { SetupError } from '../messages.mjs';
import { findProgram, isExecutable } from '../programs.mjs';
import { canInstall, distribution, install } from './apt.mjs';

const ON_MACOS = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

const find = () =>
  findProgram('chromium', 'chromium-browser', 'google-chrome') ?? ON_MACOS.find(isExecutable);

/** Puts the path of a browser for the report page's tests in EVALQ_CHROMIUM. */
export async function ensureChromium(env) {
  if (env.EVALQ_CHROMIUM) return;
  // Ubuntu's package is only a pointer to a snap, which needs a running service.
  if (!find() && canInstall() && distribution().id === 'debian') await install(['chromium']);
  const browser = find();
  if (!browser)
    throw new SetupError('Install Chromium or Google Chrome, or set EVALQ_CHROMIUM to the path of one.');
  env.EVALQ_CHROMIUM = browser;
}
