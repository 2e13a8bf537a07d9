# The recordings of Eppler et al. (2026), from G-Node. See docs/gnode.md.
name: gnode
deposit:
  doi: 10.12751/g-node.vnj8ip
  # path: downloads/10.12751_g-node.vnj8ip.zip   # a zip or folder, in place of the download
  # The paper's dimensions: the layout is inferred from them, and the result is checked.
  days: [1, 3, 5, 7]
  n_stimuli: 34
  n_trials: 20
  n_mice: 10
  n_fields: 80
  n_neurons: 18249
center: median   # as in the paper
# Fear conditioning was on day 4.
periods:
  before: [1, 3]
  across: [3, 5]
  after: [5, 7]
