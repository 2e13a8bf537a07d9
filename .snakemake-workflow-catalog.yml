usage:
  report: true
