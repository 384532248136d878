project('shapes', 'fortran', 'c', default_options: ['fortran_std=f2018', 'warning_level=2'])

shapes = both_libraries('shapes', 'shapes.F90', 'old.f')
executable('main', 'main.f90', link_with: shapes.get_shared_lib(), dependencies: dependency('openmp', language: 'fortran'))
executable('from_c', 'from_c.c', link_with: shapes.get_static_lib())
