# A build with one long step beside short ones. It writes no file.
#   make -s -j2 -f planted_build.mk STEP=./planted_step
SHORT = lexer.o types.o scope.o emit.o options.o main.o

app: parser.o $(SHORT)
	$(STEP) app 20

parser.o:
	$(STEP) parser.c 500

$(SHORT):
	$(STEP) $(@:.o=.c) 20
