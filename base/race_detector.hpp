#pragma once

// ThreadSanitizer defines these functions. They are null in a process without it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_ignore_thread_begin();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_ignore_thread_end();

// An application's ThreadSanitizer sees this library's calls of the C library, but not the atomics
// that order them, and would report races. So `pause` makes it ignore this thread until `resume`.
// Pauses nest.
namespace zeshim::race_detector {

#ifdef ZESHIM_SANITIZED
inline constexpr bool sees_atomics = true;
#else
inline constexpr bool sees_atomics = false;
#endif

inline void pause() noexcept {
    if (!sees_atomics && __tsan_ignore_thread_begin) __tsan_ignore_thread_begin();
}

inline void resume() noexcept {
    if (!sees_atomics && __tsan_ignore_thread_end) __tsan_ignore_thread_end();
}

}  // namespace zeshim::race_detector
