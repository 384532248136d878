// Whether a function that Fortran declares passes its arguments as one of NVIDIA's takes them.
#include <cstddef>
#include <type_traits>

template <class T, class = void> constexpr bool is_complete = false;
template <class T> constexpr bool is_complete<T, decltype(void(sizeof(T)))> = true;

// Fortran keeps a pointer to an opaque structure in an integer.
template <class T>
constexpr bool is_address = std::is_pointer_v<T> &&
    (std::is_void_v<std::remove_pointer_t<T>> || is_complete<std::remove_pointer_t<T>>);

template <class Ours, class Theirs> constexpr bool same_argument() {
    if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>)
        return std::is_void_v<Theirs>;
    else if constexpr (std::is_pointer_v<Ours> && is_address<Theirs>)
        return same_argument<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
    else
        return !std::is_pointer_v<Ours> && !is_address<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
            std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_signature(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
    return std::is_void_v<OurResult> == std::is_void_v<TheirResult> &&
        same_argument<OurResult, TheirResult>() && (same_argument<Ours, Theirs>() && ...);
}
