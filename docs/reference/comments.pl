# Shows Doxygen a header's plain comments as its own kind.
my $comment = qr{/\*(?:(?!\*/).)*\*/}s;

# Their text is not markup.
s{$comment}{$& =~ s/(`[^`]*`)|[\\@<>#%&"]/$1 || "\\$&"/ger}ge;
# The first comment describes the file.
s{\A/\*}{/** \@file\n *};
# Functions that are declared together share the comment above the first.
1 while s{^($comment\n)(PRO_API[^;]*;\n)(?=PRO_API)}{$1$2$1}m;
# A comment describes what is just below it, or else what is before it on its line.
s{^( *)/\* (?=(?:(?!\*/).)*\*/\n[^\n])}{$1/** }gms;
s{(\S +)/\* }{$1/**< }g;
