name: ci
version: 1
description: A change to continuous integration. Proposal, blockers and tasks; no specs and no design.
artifacts:
  - id: proposal
    generates: proposal.md
    description: Why the change is needed, and what it changes
    template: proposal.md
    instruction: Say why in two or three sentences, and list what changes.
    requires: []
  - id: blockers
    generates: blockers.md
    description: The changes that this one waits for, and those that wait for it
    template: blockers.md
    instruction: Keep both sections. Under each, list one change name per bullet, or write None.
    requires: [proposal]
  - id: tasks
    generates: tasks.md
    description: The steps of the implementation
    template: tasks.md
    instruction: One unticked checkbox per step. Tick each when it is done.
    requires: [blockers]
apply:
  requires: [proposal, blockers, tasks]
  tracks: tasks.md
  instruction: Implement nothing until `openspec apply <change>` has exited 0.
