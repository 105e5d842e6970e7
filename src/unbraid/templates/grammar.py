"""What a header looks like, in the pattern language of `machine`.

Every rule treats all digits alike, so lines that differ only in their digits are parsed once.

Labels spell the header's layout. They mark only what all lines of a format have: the stamp, and
how the level or program follows it.

One line cannot show whether `ERROR` or `Input split:` after a stamp is header or message. What
follows a `doubt` group is header only if most lines of that layout in the file have it too.
"""

# The groups of the stamp come first: only the outermost stamp of a line counts.
STAMP_GROUPS = (
    *("year", "month", "month_name", "day", "hour", "minute", "second", "fraction", "millis"),
    *("meridiem", "zone", "epoch", "unordered"),
)
DOUBT_GROUPS = ("doubt_prefix", "doubt_fields", "doubt_context", "doubt_logger")
GROUPS = (
    *STAMP_GROUPS,
    *DOUBT_GROUPS,
    *("tag", "tag_digit", "pid", "message", "method", "section", "status"),
    *("wrapper", "enclosed", "partial", "continued", "indent", "thrown", "named", "same_time"),
)
# The groups that appear in a layout, each after the separator that the line puts before it.
SPELLINGS = {
    "year": "Y",
    "month": "M",
    "month_name": "Mon",
    "day": "D",
    "hour": "h",
    "minute": "m",
    "second": "s",
    "millis": "f",
}

_END = r"(?!.)"
_GAP = r"[ \t]+"
_GAP_OR_END = rf"(?: {_GAP} | {_END} )"
_QUOTED = r'[^"\\]* (?: \\ . [^"\\]* )*'

# Stamps.

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d{1,2})", r"(?P<day>\d{1,2})"
_MONTH_NAME = r"(?P<month_name>\p{month})"
_CLOCK = r"(?P<hour>\d{1,2}) [:.] (?P<minute>\d{1,2}) [:.] (?P<second>\d{1,2})"
_PACKED_CLOCK = r"(?P<hour>\d{2}) (?P<minute>\d{2}) (?P<second>\d{2})"
_FRACTION = r"(?: \. (?P<fraction>\d+) | (?: , | : (?!\d+[.:]) ) (?P<millis>\d+) )?"
_ZONE = r"""
    (?: (?: (?P<zone> Z | [-+] \d{2} (?: :? \d{2} )? )
          | \ (?P<zone> [-+] \d{2} (?: :? \d{2} | (?=\ \[) ) | (?=[A-Z]{3}) \p{zone} )
            (?: \ (?=[A-Z]{3}) \p{zone} )?
        ) (?!\w) (?# z)
    )?"""
_DATE = rf"""
    (?: {_YEAR} [-/.] (?: {_MONTH} | {_MONTH_NAME} ) [-/.] {_DAY} (?: [T_:-] | ,? \ + (?: -\ )? )
      | {_YEAR} (?P<month>\d{{2}}) (?P<day>\d{{2}}) [-T_ ]
      | {_MONTH_NAME} \ + {_DAY} ,? \ (?: {_YEAR} ,? \ + )?
      | {_DAY} [-/ ] {_MONTH_NAME} (?: [-/ ] (?P<year>\d{{4}} | \d{{2}} (?!:)) )? [: ]
      | (?P<unordered> {_MONTH} [-/.] {_DAY} [-/.] (?P<year>\d{{2,4}}) ) (?: - | ,? \ + )
      | {_MONTH} [-/.] {_DAY} \ +
    )"""
_DATED = rf"""
    (?: (?: \p{{weekday}} ,? \ (?#Day) )? {_DATE} {_CLOCK} {_FRACTION}
        (?: \ (?P<meridiem>[AP]) M (?!\w) )? {_ZONE}
      | {_YEAR} - {_MONTH} - {_DAY} [T ] (?P<hour>\d{{2}}) : (?P<minute>\d{{2}}) {_ZONE} (?#:s)
      | (?P<year>\d{{4}} (?=\d{{4}}) | \d{{2}}) (?P<month>\d{{2}}) (?P<day>\d{{2}}) [-T_: ]?
        (?: {_PACKED_CLOCK} | \ ? {_CLOCK} ) {_FRACTION} Z? (?!\d)
    )"""
_EPOCH = r"(?P<epoch> \d{10} (?: \d{3} ){0,3} ) (?: \. (?P<fraction>\d+) )? (?!\d) (?#epoch)"
_CTIME = rf"\p{{weekday}} \ {_MONTH_NAME} \ + {_DAY} \ {_CLOCK} {_FRACTION} {_ZONE} \ {_YEAR}"
_STAMP = rf"""
    (?: {_CTIME} (?!\w) | {_EPOCH} | {_DATED}
      | (?=\d{{2}}:\d{{2}}:\d{{2}}) {_CLOCK} {_FRACTION} (?!:\w)
    )"""
_ISO = rf"{_YEAR} - {_MONTH} - {_DAY} T {_CLOCK} {_FRACTION} {_ZONE}"

# The fields after a stamp.

_SEPARATOR = r"(?: [ \t]* \| [ \t]* | [ \t]+ (?: -{1,3} [ \t]+ )? | [,:;] [ \t]* | (?=\[) )"
_BRACKETS = r"\[ [^][]* (?: \[ [^][]* \] [^][]* )* \]"
_NAME = r"[A-Za-z_] [\w$./-]*"
_DOTTED_NAME = r"[A-Za-z_] [\w$]* (?: (?: \. | :: ) (?: [\w$-]+ | \[ [^]]* \] ) )+"
_SOURCE_FILE = r"[\w/-]+ \. (?: cc? | cpp | h | go | py | rs | js | java ) (?!\w)"
_CODE_LINE = r"(?: (?: : [A-Za-z_<] [\w<>]* )? [:@] \d+ | \( [^()]* \) | \[ \d+ \] )?"
_LEVEL_WORD = r"\p{level} \d? (?= [] \t:|,;>[/] | (?!.) )"
_LEVEL = rf"""
    (?: [<[] \ * (?: [\w -]* [:/] )? {_LEVEL_WORD} \ * []>] (?# [level])
      | (?: [a-z]+ \. (?=[A-Z]+:) )? (?= [A-Z]{{3}} | \p{{usual_level}} ) {_LEVEL_WORD}
        (?: (?: / [\w-]+ )? \] )? (?!/) (?# level)
    )"""
_LOUD_LEVEL = rf"(?= [<[] | [A-Z]{{3}} ) {_LEVEL}"
_FIELD = rf"""
    (?: {_BRACKETS} (?: @ \S+ )? | (?P<tag> [A-Za-z_] [A-Za-z_$.]* ) {_CODE_LINE} (?=[ \t|,])
      | [^][ \t|]+ (?: \[ [^]]* \] \S* )? (?: \ \( [^()]* \) )? )"""

_HOST = r"[\w#] [\w#.@/-]* (?: : [\w:]+ )?"
_PROGRAM = rf"""
    (?: (?P<tag> [^][ \t:(]+ (?: \ [A-Za-z][\w.-]* ){{0,3}} ) (?: \( [^()]* \) )?
        \[ (?P<pid>\d+) \]        (?: \ \( [^()]* \) )?
      | (?P<tag> \(? [^][ \t:(]+ ) (?: \( [^()]* \) | \ \d [\d.]* )?
    ) : {_GAP_OR_END}"""
_SYSLOG = rf"""
    {_GAP} (?: {_HOST} \ + (?: --\ )? | (?= [\w./-]+ \[ \d+ \] : ) )
    (?: (?!(?=[A-Z]{{3}}) {_LEVEL_WORD}) {_PROGRAM}
      | (?= last\ message\ repeated | exiting\ on\ signal | MARK\ -- | ---\ last )
    ) (?# host program:)"""

_CONTEXT = rf"(?: {_BRACKETS} | \( [^()]* \) | \d+ (?: \# \d+ : (?: \ \* \d+ )? )? (?=[ \t|]) )"
_LOGGER_END = rf"(?: (?: \ * : | \ + - | \] ) {_GAP_OR_END} | \ * \| )"
_MORE_FIELDS = rf"""
    {_SEPARATOR}?
    (?: (?: {_CONTEXT} {_SEPARATOR} ){{0,3}}
        (?: {_SOURCE_FILE} | (?P<tag>{_DOTTED_NAME}) ) {_CODE_LINE} {_LOGGER_END}
      | : \  | \d+ \# \d+ : \ (?: \* \d+ \ )?
      | (?P<doubt_context>) (?: {_CONTEXT} {_SEPARATOR} ){{0,4}}
        (?P<doubt_logger>)
        (?: (?: {_SOURCE_FILE} | (?! [A-Z]+ \d ) (?P<tag>{_NAME}) ) {_CODE_LINE}
            (?: {_LOGGER_END} | \ {{2,}} | \t )
          | (?P<tag>{_DOTTED_NAME}) \ (?: {_BRACKETS} \ )?
        )?
    )"""
_AFTER_LEVEL = rf"(?: : [ ]{{2}} | {_MORE_FIELDS} )"
_LEVEL_AND_LOGGER = rf"(?=[A-Z]{{4}}) \p{{level}} : (?P<tag>{_NAME}) : (?# level:logger:)"
# No message starts like this: a pid and a level, or a level and a class.
_SURELY_FIELDS = rf"""
    \ \[ \p{{level}} \] \ \d+ \#
    | \ \[ [\d-]+ \] \ (?: \S+ \ )? (?=[A-Z]{{3}}) \p{{level}} : [ ]{{2}}
    | \ + (?=[A-Z]{{4}}) \p{{level}} \ + (?: {_BRACKETS} \ )? {_DOTTED_NAME} : [ ]"""
_FIELDS = rf"""
    (?: : {_LEVEL_AND_LOGGER}
      | (?: \ + - (?=\ ) (?# -) | \ * (?=\|) (?# |) | (?=\ \[) (?! \ {_LEVEL} ) (?# [id]) )?
        (?: {_SEPARATOR} {_LEVEL}
          | (?! {_SYSLOG} ) (?: {_SEPARATOR} {_FIELD} ){{1,4}}? {_SEPARATOR} {_LOUD_LEVEL}
        ) {_AFTER_LEVEL}
      | {_SYSLOG}
      | (?: \ + \d+ ){{2}} \ [VDIWEFA] \ (?P<tag>[^:]*) : {_GAP_OR_END} (?# pid tid L tag:)
      | \ [VDIWEFA] / (?P<tag>[^(:]*) (?: \( [ \d]+ \) )? : {_GAP_OR_END} (?# L/tag:)
      | \ [DIWEF] \ + (?P<tag>[A-Z]+) \ + {_BRACKETS} {_GAP_OR_END} (?# L component [id])
      | \| (?P<tag>[^|]*) \| (?: \d+ \| )* (?#|tag|)
    )"""

# Whole headers.

# Over TCP, syslog puts a length first. Cisco adds a count, and a mark if its clock is not set.
_PRIORITY = r"(?: (?: \d{1,5} \ )? < \d{1,3} > (?: \d+ : \ [*.]? (?=\p{month}) )? )?"
_STAMPED = rf"""
    {_PRIORITY} \ * (?: {_LOUD_LEVEL} :? \ + (?: \[ [^]\d]* \] \ )? | [DIWEFA] , \ )?
    [([]? {_STAMP} (?: \ \# \d+ (?=\]) )? (?: [])] | (?= [ \t|,;:[] | {_END} ) )
    (?: : (?=\ ) )? (?: (?= {_SURELY_FIELDS} ) | (?P<doubt_fields>) ) (?: {_FIELDS} )?"""
_UPTIME = rf"{_PRIORITY} \[ \ * (?P<epoch>\d{{1,9}}) \. (?P<fraction>\d{{6}}) \] (?#[uptime])"
_RFC_5424 = rf"""
    (?: \d{{1,5}} \ )? < \d{{1,3}} > \d \ (?: {_ISO} | - ) \ \S+ \ (?P<tag>\S+) \ \S+ \ \S+
    \ (?: - | (?: \[ (?: [^]"]+ | " {_QUOTED} " )* \] )+ ) (?# host app pid id data)"""
_KLOG = rf"""
    [IWEF] (?: {_YEAR} (?=\d{{4}}) )? (?P<month>\d{{2}}) (?P<day>\d{{2}}) \ {_CLOCK} {_FRACTION}
    \ + \d+ \ [^] ]+ \] (?# thread file:line])"""
_REDIS = rf"""
    (?: \d+ : [A-Z] | \[ \d+ \] ) \ (?#pid:role) {_DAY} \ {_MONTH_NAME} \ (?: {_YEAR} \ )?
    {_CLOCK} {_FRACTION} \ [-.*\#] (?=\ )"""
# MariaDB stamps a query only if the second has changed.
_QUERY = rf"""
    (?: (?P<year>\d{{2}}) (?P<month>\d{{2}}) (?P<day>\d{{2}}) \ + {_CLOCK} \t
      | (?P<same_time>\t\t) (?#YMD h:m:s)
    ) \ * \d+ \ (?= [A-Z][a-z]+ (?: \ [A-Za-z]+ )? \t | Quit ) (?# id)"""
# The console logs of .NET and of Java's own library have the message on the next line.
_DOTNET = rf"""
    (?: trce | dbug | info | warn | fail | crit ) : \ (?P<tag> [\w.]+ ) \[ \d+ \]
    (?#level: category[id]) (?: (?P<partial> \ * {_END} ) | [ ] )"""
_JAVA = rf"""
    {_MONTH_NAME} \ {_DAY} , \ {_YEAR} \ {_CLOCK} \ (?P<meridiem>[AP]) M
    \ (?P<tag>{_DOTTED_NAME}) \ [\w$<>]+ (?# class method level:)
    (?: \ [A-Z]{{4,7}} : {_GAP_OR_END} | (?P<partial>{_END}) )"""
_ACCESS = rf"""
    (?: [^[ ]+ \ ){{3,5}} \[ (?#client user )
    {_DAY} / {_MONTH_NAME} / {_YEAR} [: ] {_CLOCK} {_FRACTION} {_ZONE} \] \ (?# "request" status)
    (?= " (?: (?P<method>[A-Z]+) \ / (?: (?P<section>[A-Za-z_-]+) (?=[/? ]) )? )? {_QUOTED} "
        \ (?P<status>\d{{3}}) \ )"""
# Fields may come before a stamp, unless they read like a sentence that mentions a time.
_PREPOSITION = (
    r"(?: at | on | since | until | from | to | by | of | is | was | before | after ) [ ]"
)
_PREFIX = rf"""
    (?! [A-Z]? [a-z]+ [ ,:] )
    (?: \ * [^ :]+ : (?=\w) | (?: {_EPOCH} \ | (?!{_PREPOSITION}) \S+ \ ){{1,6}}? ) (?#...)"""

_TIME_KEY = r"""
    (?: @? timestamp | time | ts | t | datetime | date | asctime | @t | Time (?: stamp )?
      | __REALTIME_TIMESTAMP )"""
_MESSAGE_KEY = r"(?: msg | message | MESSAGE | @mt? | Message (?: Template )? | short_message )"
# These may hold a mere category, so in JSON they never displace a message.
_LESSER_MESSAGE_KEY = r"(?: event | log | textPayload )"
_TAG_KEY = r"(?: logger (?: _name )? | component | service | app | SYSLOG_IDENTIFIER )"
# As in any record, only the first line counts.
_QUOTED_MESSAGE = r'" (?: \\n )* (?P<message> [^"\\]* (?: \\ [^nr] [^"\\]* )* )'
_LOGFMT_PAIR = rf'[\w.-]+ = (?: " {_QUOTED} " | \S* ) {_GAP}'
_LOGFMT_FIELD = rf"""
    (?: (?: level | lvl | severity | at ) = "? \p{{level}} "?
      | {_TAG_KEY} = "? (?P<tag>[^" ]+) "? | (?: caller | source ) = \S+ ) {_GAP_OR_END}"""
# A time that does not lead the line is looked for under the plainest keys alone.
_LOGFMT = rf"""
    (?= [\w.@-]+ = )
    (?: (?= (?: {_LOGFMT_FIELD} )* {_TIME_KEY} = "? \d{{2}} (?: \d{{2}} | [:/-] | \. \d+ \. ) )
        (?#logfmt )
      | (?= (?: {_LOGFMT_PAIR} )+? (?#logfmt ) (?: ts | time | timestamp ) = "? {_STAMP} )
      | (?= (?: level | lvl | severity ) = "? \p{{level}} ) (?#logfmt )
    )
    (?: {_TIME_KEY} = "? {_STAMP} "? {_GAP_OR_END} | {_LOGFMT_FIELD} )*
    (?= (?: {_LOGFMT_PAIR} )*? (?: {_MESSAGE_KEY} | event ) =
        (?: {_QUOTED_MESSAGE} | (?P<message>\S+) ) | )"""
_JSON_NESTED = rf'[{{[] (?: [^][{{}}"]+ | " {_QUOTED} " | %s )* []}}]'
_JSON_VALUE = rf'(?: " {_QUOTED} " | {_JSON_NESTED % (_JSON_NESTED % "(?!)")} | [^][{{}},]+ )'
_JSON_MESSAGE = rf'" \ * : \ * {_QUOTED_MESSAGE} {_QUOTED} " (?# "message")'
_JSON_MEMBER = rf"""
      {_TIME_KEY} " \ * : \ * (?: \{{ "\$date": )? "? {_STAMP} "? (?: \}} (?=,) )? (?=[,}}])
    | {_TAG_KEY} " \ * : \ * " (?P<tag>[^"\\]*) "
    | (?: fields | jsonPayload ) " \ * : \ * \{{ \ * " message {_JSON_MESSAGE}
      (?: " {_QUOTED} " | [^{{}}"]+ )* \}}
    | {_QUOTED} " \ * : \ * {_JSON_VALUE}"""
_JSON = rf"""
    (?= \{{ \ * " {_QUOTED} " \ * : )
    (?= \{{ (?: \ * " (?! {_MESSAGE_KEY} " \ * : \ * " )
                (?: {_LESSER_MESSAGE_KEY} {_JSON_MESSAGE} | {_JSON_MEMBER} ) ,? )*
        (?: \ * " (?: {_MESSAGE_KEY} {_JSON_MESSAGE} | {_JSON_MEMBER} ) ,? )* )"""

# Wrappers hold another program's line, with its own header. `cleaning` turns Docker's into CRI's.
_CRI = rf"{_ISO} \ std (?: out | err ) \ (?: F | (?P<partial>P) ) (?: \ | {_END} ) (?# stream )"
_CONTAINER = r"""
    (?: (?P<tag> (?: [A-Za-z\d.]+ [-_] )+ \d+ ) \ + \| \ ? | \[ pod / (?P<tag>[^]]+) \] \ )
    (?#container| )"""

# Lines that may belong to the record before them.
_FRAME = r"""(?: at [ ] | File \ " | from [ ] | \.{3} | / | \d+ : [ ] )"""
_CONTINUED = rf"""
    (?P<indent>{_GAP}) (?! {_FRAME} | {_END} )
    | [ \t] | {_END} | Caused\ by: | Traceback\ \( | During\ handling\ of | The\ above\ exception
    | \.{{3}}\ \d+\ (?: more | common ) | goroutine\ \d+\ \[ | Stack\ trace: | at\ {_DOTTED_NAME} \(
    | [])}}]+ [,;]? {_END} | ---\ End\ of\ (?: stack | inner ) | \[signal\ SIG
    | \# \d+ \ + (?: / | [A-Z]:\\ | 0x | \{{main | \[internal\ function )
    | stack\ (?: backtrace | traceback ) : {_END}
    | note:\ (?: run\ with\ `RUST | Some\ details\ are\ omitted )
    | [^ :]+ : \d+ :in\ [`'] [^']* ' {_END}"""
# Go indents only every other line of a trace.
_GO_FRAME = rf"""
    (?: (?: [\w/-]+ \. [^ (]* (?: \( \* [^ )]+ \) [^ (]+ )? | panic )
        \( [^()]* \) {_END}
      | created\ by\ [\w/-]+ \. | exit\ status\ \d+ {_END} )"""
_THROWN = rf"""
    (?= [\w.$]+ (?: : | {_END} ) )
    (?: (?P<thrown> (?: [\w.$] )+? (?: Error | Exception | Throwable ) (?: : | {_END} ) )
      | (?P<named> \w+ \. | [A-Z] [a-z]+ [A-Z] | Exception ) )"""

LINE = rf"""
      (?: (?= \S+ \ std ) {_CRI} | (?= \S+ \ + \| | \[ p ) {_CONTAINER} ) (?P<wrapper>)
    | {_QUERY} | {_DOTNET} | {_JAVA} | {_STAMPED} | {_UPTIME} | {_RFC_5424} | {_KLOG} | {_REDIS}
    | {_LEVEL_AND_LOGGER} | {_LOGFMT} | {_JSON} | {_ACCESS}
    | (?= (?P<continued>{_CONTINUED}) | {_THROWN} | (?P<named>{_GO_FRAME}) )
    | {_PREFIX} {_DATED} {_FIELDS}
    | (?= (?: node = \S+ \ )? type = \S+ \ msg = audit \( {_EPOCH} )
    | (?P<doubt_prefix>)
      (?: (?P<tag>{_NAME}) \ + \| \ ? (?#container| ) (?P<wrapper>)
        | {_PREFIX} (?: {_EPOCH} | \[? {_DATED} \]? ) :? \ (?=.)
      )?
"""
