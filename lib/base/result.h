#pragma once

#include <flowsign/base.h>

#include <concepts>
#include <string>
#include <utility>
#include <variant>

namespace flowsign::core {

// The message names the cause and, where there is one, the fix.
struct Error {
  flowsign_status status;
  std::string message;
};

template <typename T = std::monostate>
class [[nodiscard]] Result {
 public:
  Result() = default;
  template <std::convertible_to<T> U = T>
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

}  // namespace flowsign::core
