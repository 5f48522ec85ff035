# host: databases
# image: full
# slow: yes
# expect: port.in_use orders.service 8443 metrics.service
mkdir /opt/orders
cat >/opt/orders/Main.java <<'END'
public class Main {
    public static void main(String[] args) throws Exception {
        new java.net.ServerSocket(Integer.parseInt(System.getenv("HTTP_PORT"))).accept();
    }
}
END
unit metrics 'ExecStart=/usr/bin/socat TCP-LISTEN:8443,fork OPEN:/dev/null'
unit orders 'ExecStart=/usr/bin/java -XX:TieredStopAtLevel=1 /opt/orders/Main.java' Environment=HTTP_PORT=8443
start metrics
await listening 8443
fails orders
