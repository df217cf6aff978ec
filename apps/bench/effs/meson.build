subdir('comparison')
