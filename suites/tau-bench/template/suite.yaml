# One domain of tau-bench. prepare.py puts its tasks, policy, tools and data beside this file.
description: Serves a simulated customer with the domain's tools, under its policy.

cases:
  - id: task
    dataset: { path: tasks.jsonl, id: task }
    system: !file policy.md
    fixture: workspace
    mcp:
      tau: { command: [python3, -B, server.py] }
    simulated_user:
      instructions: "{{ instruction }}"
      stop: "###STOP###"
      stop_on_tool: transfer_to_human_agents
    max_turns: 30
    timeout: 30m
    solution:
      steps: "{{ steps }}"
      answer: "{{ answer }}"
    checks:
      - name: reward
        script: { path: grade.py, workspace: true }
