//! The runtime library, which the compiler carries and writes out for the linker.

use crate::cross;
use crate::failure::{Failure, Result};
use crate::files::{self, Scratch};
use ferrotran_abi::target::Host;
use object::elf::{FileHeader64, SHT_DYNSYM, SHT_SYMTAB, STB_GNU_UNIQUE, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian, elf};
use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// For the compiler's own host.
const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libferrotran.a"));
const NAME: &str = "libferrotran.a";
/// Each is linked only if something uses it.
pub const SYSTEM_LIBRARIES: [&str; 4] = ["-lgomp", "-lm", "-lpthread", "-ldl"];

/// The runtime proper, then the members that only some programs take.
pub struct Runtime {
    host: &'static Host,
    archive: Cow<'static, [u8]>,
}

/// Where a copy is kept for build tools that link Fortran objects with a C compiler. Each
/// installed compiler has its own, whose name outlasts an upgrade.
fn kept_folder(host: &Host) -> Option<(PathBuf, PathBuf)> {
    let compiler = std::env::current_exe().ok()?;
    let mut folder = files::user_folder("XDG_DATA_HOME", ".local/share")?;
    folder.push(compiler.strip_prefix("/").ok()?);
    folder.extend((!host.is_native()).then(|| host.gnu_triple()));
    Some((folder, compiler))
}

/// Where `-lgfortran` stands for our runtime, as Meson assumes that name.
pub fn gfortran_folder(kept: &Path) -> PathBuf {
    kept.join("as-gfortran")
}

/// A build folder that names the kept copy must not go on linking an older compiler's.
pub fn refresh(host: &'static Host, scratch: &Scratch) -> Result {
    let is_stale = kept_folder(host).is_some_and(|(folder, compiler)| {
        fs::read(folder.join("stamp")).is_ok_and(|old| old != stamp(&compiler))
    });
    if is_stale { Runtime::of(host, scratch)?.keep(scratch).map(drop) } else { Ok(()) }
}

fn stamp(compiler: &Path) -> Vec<u8> {
    let facts = fs::metadata(compiler).ok().map(|file| (file.len(), file.modified().ok()));
    format!("{facts:?}").into_bytes()
}

impl Runtime {
    pub fn of(host: &'static Host, scratch: &Scratch) -> Result<Runtime> {
        let archive =
            if host.is_native() { ARCHIVE.into() } else { cross::runtime(host, scratch)?.into() };
        Ok(Runtime { host, archive })
    }

    pub fn temporary(&self, scratch: &Scratch) -> Result<PathBuf> {
        scratch.write(NAME, &self.archive)
    }

    /// Brings the kept copy up to date, and gives its folder.
    pub fn keep(&self, scratch: &Scratch) -> Result<PathBuf> {
        let homeless = || Failure::User("neither XDG_DATA_HOME nor HOME names a folder".into());
        let (folder, compiler) = kept_folder(self.host).ok_or_else(homeless)?;
        let disguise = gfortran_folder(&folder);
        fs::create_dir_all(&disguise).map_err(Failure::io("make the folder", &folder))?;
        scratch.update(&folder.join(NAME), &self.archive)?;
        let script = format!("INPUT(-lferrotran AS_NEEDED({}))\n", SYSTEM_LIBRARIES.join(" "));
        scratch.update(&disguise.join("libgfortran.so"), script.as_bytes())?;
        scratch.update(&folder.join("stamp"), &stamp(&compiler))?;
        Ok(folder)
    }

    /// Marks the runtime's entry points in a shared library as unique. The loader then binds every
    /// library of a process to one copy, even those that are opened privately, as Python does.
    pub fn share_within_process(&self, library: &Path) -> Result {
        let mut bytes = fs::read(library).map_err(Failure::io("read", library))?;
        let places = self
            .symbols()
            .and_then(|ours| bindings_of(&ours, &bytes, SHT_DYNSYM))
            .map_err(|error| Failure::User(format!("cannot read the linked library: {error}")))?;
        for place in places {
            bytes[place] = STB_GNU_UNIQUE << 4 | elf::STT_FUNC;
        }
        fs::write(library, bytes).map_err(Failure::io("write", library))
    }

    /// The bytes of a static library, with the functions that our runtime has too made weak. Both
    /// are then weak, and the linker takes the first.
    pub fn yielding_to_ours(&self, library: &Path) -> Result<Vec<u8>> {
        let mut bytes = fs::read(library).map_err(Failure::io("read", library))?;
        let of_members = || -> object::Result<Vec<usize>> {
            let ours = self.symbols()?;
            let mut places = Vec::new();
            for member in ArchiveFile::parse(&*bytes)?.members() {
                let member = member?;
                let within = bindings_of(&ours, member.data(&*bytes)?, SHT_SYMTAB)?;
                places
                    .extend(within.into_iter().map(|place| member.file_range().0 as usize + place));
            }
            Ok(places)
        };
        let unreadable =
            |error| Failure::User(format!("cannot read {}: {error}", library.display()));
        for place in of_members().map_err(unreadable)? {
            bytes[place] = elf::STB_WEAK << 4 | elf::STT_FUNC;
        }
        Ok(bytes)
    }

    fn symbols(&self) -> object::Result<HashSet<&[u8]>> {
        let symbols = ArchiveFile::parse(&*self.archive)?.symbols()?.into_iter().flatten();
        symbols.map(|symbol| Ok(symbol?.name())).collect()
    }
}

/// Where the binding of each function that has one of our names lies in an ELF file.
fn bindings_of(
    ours: &HashSet<&[u8]>,
    file: &[u8],
    kind_of_table: u32,
) -> object::Result<Vec<usize>> {
    type Symbol = Sym64<LittleEndian>;
    let sections = FileHeader64::parse(file)?.sections(LittleEndian, file)?;
    let table = sections.symbols(LittleEndian, file, kind_of_table)?;
    if table.is_empty() {
        return Ok(Vec::new());
    }
    let start = sections.section(table.section())?.sh_offset(LittleEndian) as usize;
    let is_ours = |symbol: &Symbol| {
        symbol.st_type() == elf::STT_FUNC
            && !symbol.is_local()
            && !symbol.is_undefined(LittleEndian)
            && table.symbol_name(LittleEndian, symbol).is_ok_and(|name| ours.contains(name))
    };
    let positions = table.iter().enumerate().filter(|(_, symbol)| is_ours(symbol));
    let first = start + std::mem::offset_of!(Symbol, st_info);
    Ok(positions.map(|(position, _)| first + position * size_of::<Symbol>()).collect())
}
