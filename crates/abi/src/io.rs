//! The protocol of I/O statements.
//!
//! Every statement is this sequence of [`crate::Routine`] calls:
//!
//! ```text
//! context = IoBegin(statement, place, handled)
//! IoSetInteger | IoSetString | IoSetVariable    once per specifier, in any order
//! IoNamelistObject ...                          only with NML=
//! IoStart(context)                              always
//! IoScalar | IoArray | IoDefined ...            READ, WRITE and INQUIRE(IOLENGTH=) only
//! status = IoEnd(context)                       always, even after a failure
//! ```
//!
//! | source | calls |
//! |---|---|
//! | unit `*`, PRINT, `READ fmt` | no [`Specifier::Unit`] |
//! | internal unit | `IoSetVariable(InternalUnit)`, scalar or array |
//! | format `*` | `IoSetInteger(ListDirected, 1)` |
//! | format label or scalar string | `IoSetString(Format)`, parentheses included |
//! | format in an array, or Hollerith in a variable | `IoSetVariable(Format)` |
//! | namelist | `IoSetString(Namelist, group name)`, then its objects in order |
//! | unformatted | none of the last four |
//! | ERR=, END=, EOR= | a bit of [`handled`], and a branch on [`status`] |

use crate::numbered::numbered;

numbered! {
    /// An I/O statement, passed as its number. PRINT is `Write`.
    pub enum Statement {
        Read,
        Write,
        Open,
        Close,
        Inquire,
        /// INQUIRE(IOLENGTH=), which has items.
        InquireLength,
        Backspace,
        Endfile,
        Rewind,
        Flush,
        Wait,
    }
}

impl Statement {
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Read => "READ",
            Self::Write => "WRITE",
            Self::Open => "OPEN",
            Self::Close => "CLOSE",
            Self::Inquire | Self::InquireLength => "INQUIRE",
            Self::Backspace => "BACKSPACE",
            Self::Endfile => "ENDFILE",
            Self::Rewind => "REWIND",
            Self::Flush => "FLUSH",
            Self::Wait => "WAIT",
        }
    }
}

/// Bits of `IoBegin`'s mask: which of IOSTAT=, ERR=, END= and EOR= the statement has.
pub mod handled {
    pub const IOSTAT: i32 = 1;
    pub const ERR: i32 = 2;
    pub const END: i32 = 4;
    pub const EOR: i32 = 8;
    /// A data edit descriptor with no width is no error either, and takes one from its item.
    pub const MISSING_WIDTH: i32 = 16;
}

/// Results of `IoEnd`.
pub mod status {
    pub const OK: i32 = 0;
    pub const END: i32 = -1;
    pub const EOR: i32 = -2;
    pub const ERROR: i32 = 1;
}

/// Values of IOSTAT=, which are gfortran's. A failed system call gives its `errno`.
pub mod iostat {
    pub const END: i32 = -1;
    pub const EOR: i32 = -2;
    pub const OS: i32 = 5000;
    pub const OPTION_CONFLICT: i32 = 5001;
    pub const BAD_OPTION: i32 = 5002;
    pub const MISSING_OPTION: i32 = 5003;
    pub const BAD_UNIT: i32 = 5005;
    pub const FORMAT: i32 = 5006;
    pub const BAD_ACTION: i32 = 5007;
    pub const ENDFILE: i32 = 5008;
    pub const READ_VALUE: i32 = 5010;
    pub const READ_OVERFLOW: i32 = 5011;
    pub const DIRECT_EOR: i32 = 5015;
    pub const SHORT_RECORD: i32 = 5016;
    pub const CORRUPT_FILE: i32 = 5017;
    pub const INQUIRE_INTERNAL_UNIT: i32 = 5018;
    pub const BAD_WAIT_ID: i32 = 5019;
    pub const RECURSIVE_IO: i32 = 5021;
}

pub const ERROR_UNIT: i32 = 0;
pub const INPUT_UNIT: i32 = 5;
pub const OUTPUT_UNIT: i32 = 6;

/// The parent of a namelist group's own objects.
pub const NO_PARENT: i32 = -1;

numbered! {
    /// The byte order of unformatted files: `-fconvert=` and CONVERT=.
    #[derive(Default)]
    pub enum Convert {
        #[default]
        Native,
        Swap,
        BigEndian,
        LittleEndian,
    }
}

/// What a specifier takes in some statement, and so which routine passes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A scalar integer expression of any kind: `IoSetInteger`.
    IntegerValue,
    /// A scalar default character expression: `IoSetString`.
    StringValue,
    /// A scalar integer variable of any kind: `IoSetVariable`.
    IntegerVariable,
    /// A scalar logical variable of any kind: `IoSetVariable`.
    LogicalVariable,
    /// A default character variable: `IoSetVariable`.
    CharacterVariable,
}

macro_rules! specifiers {
    ($(
        $(#[$doc:meta])*
        $name:ident $keyword:literal: $($($statement:ident)|+ => $operand:ident),+;
    )*) => {
        numbered! {
            /// A specifier, passed as its number. The labels ERR=, END= and EOR= are not among them.
            pub enum Specifier {
                $($(#[$doc])* $name,)*
            }
        }

        impl Specifier {
            /// The keyword, in lower case.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$name => $keyword,)*
                }
            }

            /// What the specifier takes in `statement`, or `None` if it is not allowed there.
            pub const fn operand(self, statement: Statement) -> Option<Operand> {
                match (self, statement) {
                    $($((Self::$name, $(Statement::$statement)|+) => Some(Operand::$operand),)+)*
                    _ => None,
                }
            }
        }
    };
}

specifiers! {
    Unit "unit": Read | Write | Open | Close | Inquire | Backspace | Endfile | Rewind | Flush | Wait
        => IntegerValue;
    /// UNIT= with a character variable of any kind and rank.
    InternalUnit "unit": Read | Write => CharacterVariable;
    /// Also passed by `IoSetVariable`, when the format is not a scalar string.
    Format "fmt": Read | Write => StringValue;
    /// FMT=*; the value is 1.
    ListDirected "fmt": Read | Write => IntegerValue;
    /// The value is the group's name.
    Namelist "nml": Read | Write => StringValue;
    Iostat "iostat":
        Read | Write | Open | Close | Inquire | Backspace | Endfile | Rewind | Flush | Wait
        => IntegerVariable;
    Iomsg "iomsg":
        Read | Write | Open | Close | Inquire | Backspace | Endfile | Rewind | Flush | Wait
        => CharacterVariable;
    Access "access": Open => StringValue, Inquire => CharacterVariable;
    Action "action": Open => StringValue, Inquire => CharacterVariable;
    Advance "advance": Read | Write => StringValue;
    Asynchronous "asynchronous": Open | Read | Write => StringValue, Inquire => CharacterVariable;
    Blank "blank": Open | Read => StringValue, Inquire => CharacterVariable;
    Convert "convert": Open => StringValue, Inquire => CharacterVariable;
    Decimal "decimal": Open | Read | Write => StringValue, Inquire => CharacterVariable;
    Delim "delim": Open | Write => StringValue, Inquire => CharacterVariable;
    Direct "direct": Inquire => CharacterVariable;
    Encoding "encoding": Open => StringValue, Inquire => CharacterVariable;
    Exist "exist": Inquire => LogicalVariable;
    File "file": Open | Inquire => StringValue;
    Form "form": Open => StringValue, Inquire => CharacterVariable;
    Formatted "formatted": Inquire => CharacterVariable;
    Id "id": Read | Write => IntegerVariable, Wait | Inquire => IntegerValue;
    Iolength "iolength": InquireLength => IntegerVariable;
    Name "name": Inquire => CharacterVariable;
    Named "named": Inquire => LogicalVariable;
    Newunit "newunit": Open => IntegerVariable;
    Nextrec "nextrec": Inquire => IntegerVariable;
    Number "number": Inquire => IntegerVariable;
    Opened "opened": Inquire => LogicalVariable;
    Pad "pad": Open | Read => StringValue, Inquire => CharacterVariable;
    Pending "pending": Inquire => LogicalVariable;
    Pos "pos": Read | Write => IntegerValue, Inquire => IntegerVariable;
    Position "position": Open => StringValue, Inquire => CharacterVariable;
    Read "read": Inquire => CharacterVariable;
    Readwrite "readwrite": Inquire => CharacterVariable;
    Rec "rec": Read | Write => IntegerValue;
    Recl "recl": Open => IntegerValue, Inquire => IntegerVariable;
    Round "round": Open | Read | Write => StringValue, Inquire => CharacterVariable;
    Sequential "sequential": Inquire => CharacterVariable;
    Sign "sign": Open | Write => StringValue, Inquire => CharacterVariable;
    Size "size": Read | Inquire => IntegerVariable;
    Status "status": Open | Close => StringValue;
    Stream "stream": Inquire => CharacterVariable;
    Unformatted "unformatted": Inquire => CharacterVariable;
    Write "write": Inquire => CharacterVariable;
    /// Objects hold these by number, so new ones come last.
    LeadingZero "leading_zero": Open | Write => StringValue, Inquire => CharacterVariable;
}

impl Specifier {
    /// The specifier with this keyword, in any case; `Unit` for "unit" and `Format` for "fmt".
    pub fn from_keyword(keyword: &str) -> Option<Specifier> {
        Self::ALL.iter().copied().find(|each| each.keyword().eq_ignore_ascii_case(keyword))
    }
}

/// The most bytes in one subrecord of an unformatted file whose markers have four bytes.
pub const LONGEST_SUBRECORD: u64 = 2_147_483_639;
