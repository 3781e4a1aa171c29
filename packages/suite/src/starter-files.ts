export const STARTER_SUITE = `# Try it with no key:   evalq run --target solution
# Then with a model:    evalq run --model deepseek --trials 3 --max-cost 0.50
name: starter
description: One chat case and one coding case, to copy from.

cases:
  - id: arithmetic
    tags: [chat]
    prompt: A crate holds 24 bottles. How many bottles do 13 crates hold? Reply with the number alone.
    solution: 312
    checks:
      - number: 312

  - id: fix-greeting
    tags: [coder]
    mode: coder
    prompt: '\`sh greet.sh Ada\` should print "Hello, Ada!" and does not. Fix the script, for any name.'
    files:
      greet.sh: |
        echo "Hello, $2!"
    solution:
      steps:
        - tool: patch_file
          args: {path: greet.sh, old: '$2', new: '$1'}
      answer: The script read its second argument, and now reads the first.
    checks:
      - name: greets by name
        command: {run: sh greet.sh Grace, contains: 'Hello, Grace!'}
`;

export const STARTER_CONFIG = `# Built-in providers need only their key, in the environment or in .env: OPENAI_API_KEY,
# ANTHROPIC_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY or OPENROUTER_API_KEY.

# Named candidates, for --target.
targets:
  terse:
    model: openai/gpt-4o-mini
    system: Be brief.

# What runs when no --model or --target is given.
# default_targets: [terse]

# The model that grades judge checks.
# judge: {provider: openai, model: gpt-4o}

# A server of your own, and its price in USD per million tokens.
# providers:
#   local: {api: openai-chat, base_url: 'http://127.0.0.1:8080/v1'}
# prices:
#   local/my-model: {input: 0, output: 0}
`;

export const IGNORE_RULES = ['.evalq/', '.env', '.env.local'];
