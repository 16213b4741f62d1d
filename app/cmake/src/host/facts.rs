//! What the assumed compiler and C library have, on each platform.

use crate::Platform::{self, Darwin, Emscripten, Linux, Windows};

const C_HEADERS: &str = "assert complex cpuid ctype emmintrin errno fcntl fenv float immintrin inttypes iso646 limits \
    locale math memory nmmintrin pmmintrin search setjmp signal smmintrin stdalign stdarg stdatomic stdbool stddef stdint \
    stdio stdlib stdnoreturn string sys/stat sys/timeb sys/types time tmmintrin wchar wctype xmmintrin";
const POSIX_HEADERS: &str = "aio alloca cxxabi dirent dlfcn err execinfo fnmatch fts ftw getopt glob grp iconv ifaddrs \
    langinfo libgen netdb paths poll pthread pwd regex resolv sched semaphore spawn strings sysexits syslog termios \
    ucontext unistd unwind utime utmp utmpx wordexp x86intrin";
const LINUX_HEADERS: &str = "argp byteswap elf endian error features libintl link malloc mntent obstack omp pty quadmath \
    shadow syscall threads values sys/auxv sys/epoll sys/eventfd sys/inotify sys/personality sys/prctl sys/sendfile \
    sys/signalfd sys/statfs sys/sysinfo sys/sysmacros sys/timerfd sys/vfs linux/ asm/ gnu/ bits/ netpacket/";
const DARWIN_HEADERS: &str = "Availability AvailabilityMacros TargetConditionals compression copyfile crt_externs libproc \
    readpassphrase util xlocale sys/event sys/filio sys/sockio sys/sysctl sys/ucred sys/acl machine/ mach/ mach-o/ malloc/ \
    os/ libkern/ dispatch/ CoreFoundation/ CoreServices/ CommonCrypto/";
const WINDOWS_HEADERS: &str = "bcrypt conio crtdbg dbghelp direct intrin io malloc process psapi share shlobj shlwapi \
    sys/utime tchar wincrypt windows winsock winsock2 ws2tcpip";
/// Under `sys/`, but on none of our platforms.
const ELSEWHERE_HEADERS: &str = "sys/byteorder sys/capsicum sys/devpoll sys/dir sys/dl sys/endian sys/ea sys/extattr \
    sys/inttypes sys/isa_defs sys/ldr sys/mkdev sys/ndir sys/pstat sys/richacl sys/sdt sys/systemcfg sys/systeminfo";

const BSD_SYMBOLS: &str = "chflags closefrom fchflags getmntinfo getpeereid getprogname issetugid kqueue lchflags \
    mach_absolute_time malloc_size malloc_zone_statistics proc_pid_rusage readpassphrase reallocf setprogname \
    st_birthtime st_flags st_mtimespec strlcat strlcpy strnstr strtonum sysctl sysctlbyname sin_len sa_len";
const LINUX_SYMBOLS: &str = "accept4 dup3 epoll_create epoll_create1 eventfd fallocate getauxval mallinfo mallinfo2 \
    malloc_usable_size memalign memfd_create mremap pipe2 posix_fadvise posix_fallocate ppoll prctl process_vm_readv \
    sched_getaffinity secure_getenv st_mtim";
const ELSEWHERE_SYMBOLS: &str = "closesocket elf_aux_info gethrtime getpassphrase ioctlsocket mallctl port_create pstat_getdynamic \
    pthread_get_name_np pthread_set_name_np setproctitle st_mtime_n st_mtime_usec st_umtime stricmp strnicmp strcmpi itoa";
const C_FUNCTIONS: &str = "calloc ceil floor free getenv localtime log2 malloc memchr memcmp memcpy memmove memset pow \
    rand realloc round setlocale signal snprintf sqrt strchr strdup strerror strftime strstr strtod strtol strtoll strtoull \
    time vsnprintf wcslen";

const LINUX_MACROS: &str = "__linux__ __linux __unix__ __ELF__ __GLIBC__=2 __GLIBC_MINOR__=36 __GLIBCXX__=20220819 __GNUC__=12 \
    __GNUC_MINOR__=2 __x86_64__ __x86_64 __amd64__ __SSE2__ __LP64__ _LP64 __SIZEOF_POINTER__=8 __SIZEOF_INT128__=16 \
    __SIZEOF_FLOAT128__=16 LDBL_MANT_DIG=64 __LDBL_MANT_DIG__=64";
const DARWIN_MACROS: &str = "__APPLE__ __MACH__ __clang__ __clang_major__=17 __GNUC__=4 __GNUC_MINOR__=2 __aarch64__ __arm64__ \
    __ARM_NEON __LP64__ _LP64 _LIBCPP_VERSION=190102 __SIZEOF_POINTER__=8 __SIZEOF_INT128__=16 LDBL_MANT_DIG=53 \
    __LDBL_MANT_DIG__=53";
const WINDOWS_MACROS: &str = "_WIN32 _WIN64 _MSC_VER=1944 _M_X64=100 _M_AMD64=100 LDBL_MANT_DIG=53";
const EMSCRIPTEN_MACROS: &str = "__EMSCRIPTEN__ __wasm__ __wasm32__ __unix__ __clang__ __clang_major__=20 __GNUC__=4 \
    __GNUC_MINOR__=2 __ILP32__ _LIBCPP_VERSION=200100 __SIZEOF_POINTER__=4 __SIZEOF_INT128__=16 LDBL_MANT_DIG=113 \
    __LDBL_MANT_DIG__=113";
const ELSEWHERE_MACROS: &str = "__ANDROID__ __BIONIC__ __CYGWIN__ __FreeBSD__ __Fuchsia__ __HAIKU__ __MINGW32__ __MVS__ __NetBSD__ \
    __OpenBSD__ __sun _AIX __INTEL_COMPILER __AMDGPU__ __AVR__ __NVPTX__ __USING_SJLJ_EXCEPTIONS__ __arm__ __hexagon__ \
    __i386__ __loongarch__ __mips__ __mips64 __mips64__ __powerpc__ __powerpc64__ __riscv __s390x__ __sparc __sparcv9 __ve__ \
    __wasm64__ _M_ARM64 _M_IX86 __ARM_DWARF_EH__ __LLVM_LIBC__ __PICOLIBC__ __mips_hard_float _ABIO32";

/// The flags that Clang has and GCC refuses.
const CLANG_FLAGS: &str = "covered-switch-default documentation global-constructors gnu-anonymous-struct nested-anon-types \
    newline-eof shorten-64-to-32 string-conversion thread-safety unguarded-availability-new weak-vtables \
    c++98-compat-extra-semi c99-extensions everything comma -fcolor-diagnostics -fmodules -flto=thin -Qunused-arguments \
    -stdlib=libc++ --unwindlib=none -Wl,--color-diagnostics -Wl,--long-plt -Wl,-dead_strip -ffp-model=precise \
    gnu mismatched-tags missing-prototypes return-stack-address suspicious-memaccess thread-safety-beta \
    thread-safety-reference unused-template zero-length-array -fconvergent-functions -fno-coverage-mapping \
    -fno-profile-instr-generate -fno-profile-instr-use -fno-sanitize=safe-stack -fuse-ld=lld -fxray-instrument \
    -gline-tables-only -nogpulib -nostdlib++ -nostdlibinc --no-default-config";
const GCC_FLAGS: &str = "class-memaccess maybe-uninitialized stringop-overread stringop-truncation logical-op \
    duplicated-cond -fno-lifetime-dse -Wl,--gc-sections -Wl,--as-needed -Wl,-z,defs -Wl,--no-undefined";

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word || listed.ends_with('/') && word.starts_with(listed))
}

pub fn has_header(platform: Platform, header: &str) -> bool {
    // Only C++'s own headers have no extension.
    let Some(name) = header.strip_suffix(".h") else { return !header.contains(['.', '/']) };
    match platform {
        _ if lists(C_HEADERS, name) => true,
        Windows => lists(WINDOWS_HEADERS, &name.to_ascii_lowercase()),
        Linux if lists(LINUX_HEADERS, name) => true,
        Emscripten if lists("byteswap elf endian malloc emscripten emscripten/", name) => true,
        Darwin if lists(DARWIN_HEADERS, name) => true,
        _ if [LINUX_HEADERS, DARWIN_HEADERS, WINDOWS_HEADERS, ELSEWHERE_HEADERS]
            .iter()
            .any(|other| lists(other, name)) =>
        {
            false
        }
        _ => lists(POSIX_HEADERS, name) || lists("sys/ arpa/ net/ netinet/", name),
    }
}

/// For a function, variable, macro or member whose headers exist.
pub fn has_symbol(platform: Platform, symbol: &str) -> bool {
    let name = symbol.split('.').next().unwrap_or(symbol);
    let is_lower = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_lowercase);
    let is_camel_case = name.starts_with(|first: char| first.is_ascii_uppercase()) && is_lower(1);
    let is_microsoft =
        name.ends_with("_s") || name.starts_with('_') && is_lower(1) || name.starts_with("_Bit") || is_camel_case;
    match platform {
        _ if let Some(value) = macro_value(platform, name) => value.is_some(),
        Windows => is_microsoft || lists(C_FUNCTIONS, name) || name.starts_with("std::"),
        _ if is_microsoft || lists(ELSEWHERE_SYMBOLS, name) || name.starts_with("__unw_") => false,
        Darwin => !lists(LINUX_SYMBOLS, name),
        Linux | Emscripten => !lists(BSD_SYMBOLS, name),
    }
}

/// The value of a macro that tells platforms apart: `Some(None)` where it is not defined, `None` if we do not know it.
pub fn macro_value(platform: Platform, name: &str) -> Option<Option<i64>> {
    let own = match platform {
        Linux => LINUX_MACROS,
        Darwin => DARWIN_MACROS,
        Windows => WINDOWS_MACROS,
        Emscripten => EMSCRIPTEN_MACROS,
    };
    let value_in = |macros: &str| {
        let mut entries = macros.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, "1")));
        entries.find(|entry| entry.0 == name).and_then(|entry| entry.1.parse::<i64>().ok())
    };
    let others = [LINUX_MACROS, DARWIN_MACROS, WINDOWS_MACROS, EMSCRIPTEN_MACROS, ELSEWHERE_MACROS];
    value_in(own).map(Some).or_else(|| others.into_iter().find_map(value_in).map(|_| None))
}

/// Whether a line of code has no word that only another compiler knows.
pub fn accepts_code(platform: Platform, line: &str) -> bool {
    let unknown: &[&str] = match platform {
        Windows => &["__attribute__", "__int128", "_Float16", "__bf16"],
        Linux => &["__declspec", "__bf16", "xray_"],
        Darwin | Emscripten => &["__declspec"],
    };
    !unknown.iter().any(|word| line.contains(word))
}

pub fn has_library(platform: Platform, library: &str) -> bool {
    match platform {
        Linux => lists("c m dl rt pthread util atomic resolv gcc gcc_s gcc_eh stdc++ stdc++fs quadmath", library),
        Darwin => lists("c m dl pthread System c++ compression iconv resolv", library),
        Emscripten => lists("c m dl", library),
        Windows => lists("advapi32 bcrypt crypt32 dbghelp kernel32 ntdll ole32 psapi shell32 user32 ws2_32", library),
    }
}

pub fn has_program(platform: Platform, program: &str) -> bool {
    lists("cmake git ninja python python3", program)
        || platform != Windows
            && lists("ar awk bash cc env ld ls make nm objcopy objdump perl ranlib sed sh strip tar uname", program)
        || platform == Linux && lists("gcc g++ readelf", program)
        || platform == Darwin && lists("clang clang++ libtool xcrun", program)
}

pub fn accepts_flag(platform: Platform, flag: &str) -> bool {
    let warning = ["-Werror=", "-Wno-error=", "-Wno-", "-W"].iter().find_map(|prefix| flag.strip_prefix(prefix));
    let is_in = |flags| lists(flags, flag) || warning.is_some_and(|warning| lists(flags, warning));
    let is_microsoft = flag.starts_with('/') || flag.starts_with("-wd") || flag.starts_with("-EH");
    match platform {
        Windows => is_microsoft,
        Linux => {
            !is_microsoft
                && !is_in(CLANG_FLAGS)
                && !lists("-mfpu=neon -mcrc -marm -mthumb -maltivec -mvsx", flag)
                && !flag.starts_with("-march=arm")
        }
        Darwin | Emscripten => !is_microsoft && !is_in(GCC_FLAGS),
    }
}

pub fn size_of_type(platform: Platform, name: &str) -> Option<u32> {
    let pointer = if platform == Emscripten { 4 } else { 8 };
    let name = name.trim_start_matches("std::").trim_start_matches("unsigned ").trim_start_matches("signed ");
    let bits = name
        .trim_start_matches("u_")
        .trim_start_matches('u')
        .strip_prefix("int")
        .and_then(|rest| rest.strip_suffix("_t"));
    Some(match name {
        _ if name.ends_with('*') => pointer,
        _ if let Some(bits) = bits.and_then(|bits| bits.parse::<u32>().ok()) => bits / 8,
        "char" | "bool" | "_Bool" => 1,
        "short" | "short int" | "sa_family_t" => 2,
        "wchar_t" if platform == Windows => 2,
        "long" | "long int" if platform == Windows => 4,
        "int" | "unsigned" | "float" | "wchar_t" | "pid_t" | "uid_t" | "gid_t" | "mode_t" | "socklen_t" => 4,
        "long" | "long int" | "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" => pointer,
        "long long" | "long long int" | "double" | "off_t" | "off64_t" | "time_t" | "intmax_t" | "uintmax_t"
        | "dev_t" | "ino_t" => 8,
        "long double" | "__int128" | "__int128_t" | "__uint128_t" | "struct timeval" | "struct timespec" => 16,
        _ if name.starts_with("struct ") => 128,
        _ => return None,
    })
}
