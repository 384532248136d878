main: main.o shapes.o old.o from_c.o
	$(FC) -static main.o shapes.o old.o -o $@

main.o: shapes.o

FFLAGS = -O2 -MMD -MP -module modules
%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@
%.o: %.F90
	$(FC) $(FFLAGS) -c $< -o $@
%.o: %.c
	$(FC) $(FFLAGS) -c $< -o $@

-include *.d
