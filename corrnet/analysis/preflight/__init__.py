"""What is checked and estimated before a study is analysed."""
