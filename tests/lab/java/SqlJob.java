import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * A Flink SQL job. The last statement must be the one that inserts.
 *
 * <p>Arguments: the job name, then {@code -Dkey=value} Flink options, then one argument per statement.
 */
public class SqlJob {
    public static void main(String[] args) {
        Configuration conf = new Configuration();
        conf.setString("pipeline.name", args[0]);
        List<String> statements = new ArrayList<>();
        for (int n = 1; n < args.length; n++) {
            if (args[n].startsWith("-D")) {
                String[] pair = args[n].substring(2).split("=", 2);
                conf.setString(pair[0], pair[1]);
            } else {
                statements.add(args[n]);
            }
        }
        TableEnvironment env = TableEnvironment.create(conf);
        String insert = statements.remove(statements.size() - 1);
        statements.forEach(env::executeSql);
        System.out.println(env.executeSql(insert).getJobClient().get().getJobID());
        System.exit(0);
    }
}
