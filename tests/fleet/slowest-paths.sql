select host, folded, calls, ns from (
  select host, folded, count(*) as calls, sum(duration) as ns,
         row_number() over (partition by host order by sum(duration) desc, folded) as place
  from syscalls join stacks using (recording, stack) join recordings using (recording)
  group by host, folded
) ranked where place <= 3 order by host, place
