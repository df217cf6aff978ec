subdir('history')
