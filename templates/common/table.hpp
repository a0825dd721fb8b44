// Types and intrinsics that every kernel template shares with the specialiser. Templates include no
// headers, so that they parse in milliseconds. The user of a template includes its files in
// dependency order, inside a namespace.

using Byte = unsigned char;
using Index = unsigned int;
using Count = long long;

/// A non-owning view of a constant array in a plan.
template <class T>
struct Table {
  const T* data;
  Index size;

  constexpr const T& operator[](Count index) const { return data[index]; }
  [[nodiscard]] constexpr const T* begin() const { return data; }
  [[nodiscard]] constexpr const T* end() const { return data + size; }
};

/// Specialiser intrinsic: true if `value` is known at specialisation time. It is always false in
/// the generic engine, so a template can select optimisations that add no cost to that engine.
template <class T>
constexpr bool is_static(const T& /*value*/) {
  return false;
}

/// Specialiser intrinsic: returns `memory`, a scratch buffer of `count` elements. If `count` is
/// static and small, the specialiser rewrites `T* const name = allocate_scratch<T>(memory, count);`
/// as the local array `T name[count];`, which the compiler can keep in registers.
template <class T>
constexpr T* allocate_scratch(T* memory, Index /*count*/) {
  return memory;
}
