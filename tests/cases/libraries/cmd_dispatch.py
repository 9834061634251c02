import cmd
import io
class Shell(cmd.Cmd):
    def do_double(self, argument):
        self.stdout.write(str(int(argument) * 2))  # in
    def do_other(self, argument):
        self.other = argument  # out
output = io.StringIO()
shell = Shell(stdout=output)
shell.onecmd("double 4")  # in
result = output.getvalue()  # in
