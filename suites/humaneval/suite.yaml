# HumanEval, over your own copy of the data. See README.md beside this file.
#   evalq run suites/humaneval --dataset HumanEval.jsonl --model deepseek --max-cost 1
name: humaneval
description: Completes Python functions from their docstrings. Without --dataset, three sample problems that are not HumanEval's.

cases:
  - id: problem
    dataset: { path: sample.jsonl, id: task_id }
    prompt: |
      Complete this Python function. Reply with the whole function, and any imports and helpers that it needs, in one fenced code block.

      ```python
      {{ prompt }}
      ```
    grade_files:
      grade.py: !file grade.py
      prompt.py: "{{ prompt }}"
      tests.py: "{{ test }}"
    solution: |
      ```python
      {{ prompt }}{{ canonical_solution }}
      ```
    checks:
      - name: passes the hidden tests
        select: { code: python, prefer: "def {{ entry_point }}(" }
        command:
          run: python3 -I grade.py {{ entry_point }} "$EVALQ_CODE_FILE"
          contains: all tests ran and passed
          timeout: 30s
