import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ensure } from '../lock.mjs';
import { SetupError, say } from '../messages.mjs';
import { cacheDirectory, root } from '../paths.mjs';
import { findProgram, run } from '../programs.mjs';
import { installFromCondaForge } from './conda.mjs';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const CONVERTER_PACKAGES = ['gguf', 'huggingface_hub', 'ml_dtypes', 'safetensors'];

/** Gives the path of llama.cpp's server. */
export async function ensureLlamaServer(env) {
  const installed = findProgram('llama-server');
  if (installed) return installed;
  const prefix = join(cacheDirectory(env), 'llama.cpp');
  const server = join(prefix, 'bin/llama-server');
  await ensure(
    prefix,
    () => existsSync(server),
    () => {
      if (findProgram('micromamba')) return installFromCondaForge(prefix, ['llama.cpp=*=cpu*']);
      throw new SetupError(
        "Put llama.cpp's llama-server on PATH, or micromamba, which the set-up gets it with.",
      );
    },
  );
  return server;
}

/** Gives the path of the model's GGUF file, which is made from its weights on Hugging Face. */
export async function ensureModelFile(env) {
  const directory = join(cacheDirectory(env), 'models');
  const file = join(directory, `${basename(MODEL)}.gguf`);
  await ensure(
    file,
    () => existsSync(file),
    () => {
      say(`downloading ${MODEL} and converting it to ${file}`);
      const venv = `${file}.venv`;
      mkdirSync(directory, { recursive: true });
      run(['python3', '-m', 'venv', '--clear', venv]);
      run([join(venv, 'bin/pip'), 'install', '--quiet', ...CONVERTER_PACKAGES]);
      run([join(venv, 'bin/python'), join(root, 'scripts/real-model/to_gguf.py'), MODEL, `${file}.draft`]);
      renameSync(`${file}.draft`, file);
      rmSync(venv, { recursive: true });
    },
  );
  return file;
}
