subroutine exchange(ranks) bind(c)
  integer, value :: ranks
  integer, save :: own[*]
  own = this_image()
  sync all
  if (own[num_images()] /= ranks) error stop 'the images are not the ranks'
end subroutine
