# BFCL's single calls, over your own copy of the data. See README.md beside this file.
#   evalq run suites/bfcl --dataset BFCL_v4_simple_python.json --model deepseek --max-cost 1
name: bfcl
description: Calls a function with the right arguments. Without --dataset, three sample requests that are not BFCL's.

cases:
  - id: call
    dataset: { path: sample.jsonl, id: id, join: possible_answer, layout: bfcl }
    prompt: "{{ question }}"
    tools: "{{ function }}"
    max_turns: 1
    solution:
      steps:
        - { tool: "{{ tool }}", args: "{{ example }}" }
    checks:
      - name: makes the right call, and no other
        all:
          - tool_called: { tool: "{{ tool }}", with: "{{ accepted }}", only: true }
          - name: a second call
            tool_not_called: { after: { with: {} } }
