// The work of schedules.cpp, done by Quartz's CronExpression after a warm-up on every expression.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.TimeZone;
import org.quartz.CronExpression;

public class SchedulesQuartz {
  static long sumOfNext(CronExpression expression, Date[] starts) {
    long sum = 0;
    for (Date start : starts) sum += expression.getTimeAfter(start).getTime() / 1000;
    return sum;
  }

  public static void main(String[] args) throws Exception {
    Date[] starts = new Date[2000];
    long state = 1;
    for (int i = 0; i < starts.length; ++i) {
      state = state * 48_271 % 2_147_483_647;
      starts[i] = new Date((1_798_761_600 + state % 31_536_000) * 1000);
    }
    List<CronExpression> expressions = new ArrayList<>();
    for (String text : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      CronExpression expression = new CronExpression(text);
      expression.setTimeZone(TimeZone.getTimeZone(args[0]));
      expressions.add(expression);
    }

    for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
      for (CronExpression expression : expressions) sumOfNext(expression, starts);
    }
    for (CronExpression expression : expressions) {
      double[] rounds = new double[21];
      long sum = 0;
      for (int i = 0; i < rounds.length; ++i) {
        long began = System.nanoTime();
        sum = sumOfNext(expression, starts);
        rounds[i] = (System.nanoTime() - began) / (double) starts.length;
      }
      Arrays.sort(rounds);
      System.out.println(rounds[rounds.length / 2] + "\t" + sum);
    }
  }
}
