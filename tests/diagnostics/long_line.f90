! flags: -std=f2018
print *, 1                                                                                                                             + 2
end
