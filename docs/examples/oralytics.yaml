format: 1
kind: mapping
name: oralytics
person: user_id
step: user_decision_t
state:
  - {column: state_tod, bins: [0.5], labels: [morning, evening]}
  - {column: state_b_bar, bins: [0], labels: [lapsing, brushing]}
mindset: {column: state_app_engage, bins: [0.5], labels: [disengaged, engaged]}
action: action
reward: {column: quality, cap: 180}
probability: {column: prob, of: 1}   # the chance of a prompt, whether or not one was sent
