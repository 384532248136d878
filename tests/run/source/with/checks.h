#define CHECK(condition) \
  if (.not. (condition)) stop __LINE__
