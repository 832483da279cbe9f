# The template paper's baseline: one template.
extends: templates-multi
nodes:
  archetype: {count: 1}
