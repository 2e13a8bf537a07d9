# Lets a killed run resume. Outputs are written whole, and the workflow takes a lock of its own
# that ends with the process.
rerun-incomplete: true
nolock: true
# The default starts a solver whenever a job ends.
scheduler: greedy
