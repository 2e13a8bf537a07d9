# A simulated study as large as that of Eppler et al. (2026).
name: paper-size
synthetic:
  n_mice: 10
  fields_per_mouse: 8
  total_neurons: 18249
