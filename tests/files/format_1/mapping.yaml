format: 1
kind: mapping
person: who
step: {column: step, every: 1}
state: [state, mindset]
mindset: {column: minutes, bins: [1.5], labels: [low, high]}
reward: {column: minutes, belongs_to: previous, cap: 2}
probability: {column: probability, of: taken}
